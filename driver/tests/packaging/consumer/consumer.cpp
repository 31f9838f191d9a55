// Uses PReLU and the toolkit, as another project would.
#include <array>
#include <benchjit/emit/generator.hpp>
#include <benchjit/prelu.hpp>
#include <cstdio>

int main() {  // NOLINT(bugprone-exception-escape): ending the program fails the test
  using namespace benchjit;
  const Layout plain = layout_from_tag("abx", 1);
  const Prelu prelu({Direction::forward, {{2}, DataType::f32, plain}, {{1}, DataType::f32, plain}});
  std::array values{3.0F, -8.0F};
  const float slope = 0.25F;
  std::vector<char> scratch(prelu.scratch_bytes());
  prelu({.src = values.data(), .weights = &slope, .dst = values.data(), .scratch = scratch.data()});

  emit::Generator generator(Isa::sse41);
  generator.mov(generator.dword[generator.begin_function()], 7);
  int stored = 0;
  generator.end_function().entry()(&stored);
  std::printf("%g %g %d\n", values[0], values[1], stored);
}
