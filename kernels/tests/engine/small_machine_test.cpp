// Plans depend on cache sizes and thread counts, which the driver's tests can't choose. Here the caches are so small
// that small tensors are streamed and prefetched, and results are held against plain loops.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <map>

#include "engine/program.hpp"
#include "ops/computations.hpp"
#include "problems.hpp"

namespace benchjit::engine {
namespace {

using Index = Dims;

void for_each_index(const Dims& dims, const std::function<void(const Index&)>& visit) {
  for (Index index(dims.size(), 0); index[0] < dims[0];) {
    visit(index);
    std::size_t dim = dims.size() - 1;
    while (++index[dim] == dims[dim] && dim > 0) index[dim--] = 0;
  }
}

// Of f32, bf16 or s8.
class Filled {
 public:
  // Small whole numbers, which every sum and every type holds exactly.
  Filled(const TensorDesc& desc, int seed)
      : desc_(desc), padded_(padded_dims(desc)), lines_(size_in_bytes(desc) / 64 + 2) {
    std::memset(lines_.data(), 0x41, lines_.size() * sizeof(Line));
    if (seed == 0) return;
    auto state = static_cast<unsigned>(seed);
    for_each_index(desc.dims, [&](const Index& index) {
      state = state * 1664525 + 1013904223;
      const auto value = static_cast<float>(static_cast<int>(state >> 24) % 15 - 7);
      const auto bits = desc.type == DataType::s8 ? static_cast<std::uint32_t>(static_cast<int>(value)) << 24
                                                  : std::bit_cast<std::uint32_t>(value);
      std::memcpy(element(index), reinterpret_cast<const char*>(&bits) + 4 - bytes(), bytes());
    });
  }

  void* data() { return lines_.data(); }

  // The index is broadcast.
  double operator[](const Index& index) {
    std::uint32_t bits = 0;
    std::memcpy(reinterpret_cast<char*>(&bits) + 4 - bytes(), element(index), bytes());
    return desc_.type == DataType::s8 ? static_cast<std::int8_t>(bits >> 24) : double{std::bit_cast<float>(bits)};
  }

  void expect(const std::function<double(const Index&)>& truth, double tolerance = 0) {
    std::size_t wrong = 0;
    for_each_index(padded_, [&](const Index& index) {
      const bool is_padding = !std::ranges::equal(index, desc_.dims, std::less());
      const double expected = is_padding ? 0 : truth(index);
      exact_index_ = true;
      const double got = (*this)[index];
      exact_index_ = false;
      if (!(std::fabs(got - expected) <= tolerance * (1 + std::fabs(expected))) && wrong++ == 0) {
        RC_LOG() << "at " << rc::toString(index) << ": expected " << expected << ", got " << got << '\n';
      }
    });
    RC_ASSERT(wrong == 0U);
    RC_ASSERT(static_cast<const char*>(data())[size_in_bytes(desc_)] == 0x41);
  }

 private:
  struct alignas(64) Line {
    std::array<char, 64> bytes;
  };

  std::size_t bytes() const { return static_cast<std::size_t>(bytes_of(desc_.type)); }

  char* element(Index index) {
    for (std::size_t dim = 0; dim < index.size() && !exact_index_; ++dim) index[dim] %= desc_.dims[dim];
    Dims left = padded_;
    std::int64_t offset = 0;
    std::int64_t stride = 1;
    const auto take_digit = [&](std::size_t dim, std::int64_t size) {
      offset += index[dim] % size * stride;
      index[dim] /= size;
      left[dim] /= size;
      stride *= size;
    };
    const Layout& layout = desc_.layout;
    std::for_each(layout.blocks.rbegin(), layout.blocks.rend(),
                  [&](Block block) { take_digit(block.dim, block.size); });
    std::for_each(layout.order.rbegin(), layout.order.rend(), [&](std::size_t dim) { take_digit(dim, left[dim]); });
    return static_cast<char*>(data()) + static_cast<std::size_t>(offset) * bytes();
  }

  TensorDesc desc_;
  Dims padded_;
  std::vector<Line> lines_;
  bool exact_index_ = false;
};

// A sum, or other combination, for each index of a broadcast tensor.
class Totals {
 public:
  explicit Totals(Dims dims, double neutral = 0) : dims_(std::move(dims)), neutral_(neutral) {}

  double& operator[](Index index) {
    for (std::size_t dim = 0; dim < index.size(); ++dim) index[dim] %= dims_[dim];
    return totals_.emplace(index, neutral_).first->second;
  }

 private:
  Dims dims_;
  double neutral_;
  std::map<Index, double> totals_;
};

constexpr std::array test_types{DataType::f32, DataType::bf16, DataType::s8};

TensorDesc any_small_tensor(DataType type) {
  const Dims dims = any_dims(1500);
  TensorDesc tensor{dims, type, any_layout(dims.size())};
  if (size_in_bytes(tensor) > 12000) tensor.layout.blocks.clear();
  return tensor;
}

TensorDesc any_like(const TensorDesc& tensor, const Dims& dims, DataType type) {
  TensorDesc like = any_tensor(dims, type, tensor.layout);
  if (size_in_bytes(like) > 12000) like.layout.blocks.clear();
  return like;
}

void run(const Computation& computation, std::initializer_list<Argument> arguments) {
  const auto isa = static_cast<Isa>(any_below(static_cast<int>(host_isa().value()) + 1));
  const Caches caches = any_below(2) == 0 ? Caches{64, 128, 256} : Caches{32 << 10, 1 << 20, 32 << 20};
  const Program program(computation, isa, Team(1), caches);
  RC_LOG() << name(isa) << ' ' << program.name() << '\n';
  for (const Operand& operand : computation.operands) {
    if (operand.arg) RC_LOG() << name(*operand.arg) << ' ' << operand.tensor << '\n';
  }
  program.run(arguments, nullptr, nullptr);
}

RC_GTEST_PROP(SmallMachine, AReorderKeepsEveryElement, ()) {
  const TensorDesc from = any_small_tensor(any_of(test_types));
  TensorDesc to = any_like(from, from.dims, any_below(2) == 0 ? from.type : any_of(test_types));
  auto& order = to.layout.order;
  std::rotate(order.begin(), order.begin() + any_below(std::ssize(order)), order.end());
  Filled src(from, 1);
  Filled dst(to, 0);
  run(ops::computation_of(ReorderDesc{from, to}), {{Arg::src, src.data()}, {Arg::dst, dst.data()}});
  dst.expect([&](const Index& index) { return src[index]; });
}

RC_GTEST_PROP(SmallMachine, ABinaryBroadcastsEachOperand, ()) {
  const TensorDesc result = any_small_tensor(any_of(test_types));
  const auto any_input = [&] {
    return any_like(result, any_below(2) == 0 ? result.dims : any_broadcast(result.dims), any_of(test_types));
  };
  BinaryDesc desc{BinaryAlgorithm::sub, any_input(), any_input(), result};
  const TensorDesc factors = any_input();
  const bool multiplies = any_below(2) == 0;
  if (multiplies) desc.attributes.post_ops.emplace_back(BinaryPostOp{BinaryAlgorithm::mul, factors});
  Filled a(desc.src, 1);
  Filled b(desc.src1, 2);
  Filled c(factors, 3);
  Filled dst(result, 0);
  run(ops::computation_of(desc),
      {{Arg::src, a.data()}, {Arg::src1, b.data()}, {of_post_op(0, Arg::src1), c.data()}, {Arg::dst, dst.data()}});
  dst.expect([&](const Index& index) { return (a[index] - b[index]) * (multiplies ? c[index] : 1); });
}

RC_GTEST_PROP(SmallMachine, AReductionStartsFromItsOwnNeutralValue, ()) {
  const TensorDesc from = any_small_tensor(any_of(test_types));
  const TensorDesc to = any_like(from, any_broadcast(from.dims), DataType::f32);
  const bool sums = any_below(2) == 0;
  // Every value is then negative.
  const TensorDesc one{Dims(from.dims.size(), 1), DataType::s32, {from.layout.order, {}}};
  const std::int32_t zero_point = 8;
  ReductionDesc desc{sums ? ReductionAlgorithm::sum : ReductionAlgorithm::max, from, to};
  desc.attributes.zero_points.push_back({Arg::src, one});
  Filled src(from, 1);
  Filled dst(to, 0);
  run(ops::computation_of(desc),
      {{Arg::src, src.data()}, {zero_points_of(Arg::src), &zero_point}, {Arg::dst, dst.data()}});
  Totals totals(to.dims, sums ? 0 : -100);
  for_each_index(from.dims, [&](const Index& index) {
    double& total = totals[index];
    total = sums ? total + src[index] - zero_point : std::max(total, src[index] - zero_point);
  });
  dst.expect([&](const Index& index) { return totals[index]; });
}

RC_GTEST_PROP(SmallMachine, SoftmaxTakesAnyAxisOfAnyLayout, ()) {
  const TensorDesc from = any_small_tensor(any_of(test_types));
  SoftmaxDesc desc{.axis = any_below(from.dims.size()), .src = from, .dst = any_like(from, from.dims, DataType::f32)};
  const TensorDesc addends = any_like(from, any_broadcast(from.dims), any_of(test_types));
  desc.attributes.post_ops.emplace_back(BinaryPostOp{BinaryAlgorithm::add, addends});
  Filled src(from, 1);
  Filled added(addends, 2);
  Filled dst(desc.dst, 0);
  run(ops::computation_of(desc),
      {{Arg::src, src.data()}, {of_post_op(0, Arg::src1), added.data()}, {Arg::dst, dst.data()}});
  Dims rows = from.dims;
  rows[desc.axis] = 1;
  Totals sums(rows);
  for_each_index(from.dims, [&](const Index& index) { sums[index] += std::exp(src[index]); });
  dst.expect([&](const Index& index) { return std::exp(src[index]) / sums[index] + added[index]; }, 1e-5);
}

RC_GTEST_PROP(SmallMachine, LnormBackwardSumsBothRowsAndColumns, ()) {
  const TensorDesc from = any_small_tensor(DataType::f32);
  Dims rows = from.dims;
  Dims columns(rows.size(), 1);
  std::swap(rows.back(), columns.back());
  const TensorDesc statistics = any_like(from, rows, DataType::f32);
  const TensorDesc parameters{columns, DataType::f32, {from.layout.order, {}}};
  const LnormDesc desc{.direction = Direction::backward,
                       .src = from,
                       .dst = any_like(from, from.dims, any_of(test_types)),
                       .statistics_layout = statistics.layout,
                       .scale = DataType::f32,
                       .shift = DataType::f32,
                       .parameter_gradients = true,
                       .eps = 8};
  Filled x(from, 1);
  Filled dy(desc.dst, 2);
  Filled mean(statistics, 3);
  Filled variance(statistics, 4);
  Filled scale(parameters, 5);
  Filled dx(from, 0);
  Filled diff_scale(parameters, 0);
  Filled diff_shift(parameters, 0);
  run(ops::computation_of(desc), {{Arg::src, x.data()},
                                  {Arg::diff_dst, dy.data()},
                                  {Arg::mean, mean.data()},
                                  {Arg::variance, variance.data()},
                                  {Arg::scale, scale.data()},
                                  {Arg::diff_src, dx.data()},
                                  {Arg::diff_scale, diff_scale.data()},
                                  {Arg::diff_shift, diff_shift.data()}});

  const auto factor = [&](const Index& index) { return 1 / std::sqrt(variance[index] + 8); };
  const auto n = [&](const Index& index) { return (x[index] - mean[index]) * factor(index); };
  const auto length = static_cast<double>(columns.back());
  Totals mean_g(rows);
  Totals mean_gn(rows);
  Totals sum_dy(columns);
  Totals sum_dyn(columns);
  for_each_index(from.dims, [&](const Index& index) {
    mean_g[index] += dy[index] * scale[index] / length;
    mean_gn[index] += dy[index] * scale[index] * n(index) / length;
    sum_dy[index] += dy[index];
    sum_dyn[index] += dy[index] * n(index);
  });
  dx.expect([&](const Index& at) { return (dy[at] * scale[at] - mean_g[at] - n(at) * mean_gn[at]) * factor(at); },
            1e-3);
  diff_scale.expect([&](const Index& index) { return sum_dyn[index]; }, 1e-3);
  diff_shift.expect([&](const Index& index) { return sum_dy[index]; });
}

}  // namespace
}  // namespace benchjit::engine
