// Uses each operation and the toolkit, as another project would.
#include <array>
#include <benchjit/binary.hpp>
#include <benchjit/eltwise.hpp>
#include <benchjit/emit/generator.hpp>
#include <benchjit/lnorm.hpp>
#include <benchjit/prelu.hpp>
#include <benchjit/reduction.hpp>
#include <benchjit/reorder.hpp>
#include <benchjit/softmax.hpp>
#include <cstdio>

int main() {  // NOLINT(bugprone-exception-escape): ending the program fails the test
  using namespace benchjit;
  const Layout plain = layout_from_tag("abx", 1);
  const Prelu prelu({Direction::forward, {{2}, DataType::f32, plain}, {{1}, DataType::f32, plain}});
  std::array values{3.0F, -8.0F};
  const float slope = 0.25F;
  std::vector<char> scratch(prelu.scratch_bytes());
  prelu({.src = values.data(), .weights = &slope, .dst = values.data(), .scratch = scratch.data()});

  // {3, -2} to {3, 2}, {6, 4}, {1, -1}, two probabilities, and their sum as a byte.
  const TensorDesc row{{2}, DataType::f32, plain};
  const TensorDesc one{{1}, DataType::f32, plain};
  std::array work = values;
  float sum = 0;
  signed char byte = 0;
  const auto in_place = {Argument{Arg::src, work.data()}, {Arg::src1, work.data()}, {Arg::dst, work.data()}};
  Eltwise({.function = {EltwiseAlgorithm::abs}, .src = row})(in_place);
  Binary({BinaryAlgorithm::add, row, row, row})(in_place);
  Lnorm({.src = row, .dst = row, .eps = 0})(in_place);
  Softmax({.axis = 0, .src = row, .dst = row})(in_place);
  Reduction({ReductionAlgorithm::sum, row, one})({{Arg::src, work.data()}, {Arg::dst, &sum}});
  Reorder({one, {{1}, DataType::s8, plain}})({{Arg::src, &sum}, {Arg::dst, &byte}});
  std::printf("%.3f %d\n", work[0], byte);

  emit::Generator generator(Isa::sse41);
  generator.mov(generator.dword[generator.begin_function()], 7);
  int stored = 0;
  generator.end_function().entry()(&stored);
  std::printf("%g %g %d\n", values[0], values[1], stored);
}
