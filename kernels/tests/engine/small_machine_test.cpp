// Plans depend on cache sizes and thread counts, which the driver's tests can't choose. Here the caches are so small
// that small tensors are streamed and prefetched, and results are held against plain loops. Any tensor may be a view.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/mman.h>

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

// Of f32, bf16 or s8. Its last element is followed by a page that can't be touched, or else its first is aligned.
class Filled {
 public:
  // Small whole numbers, which every sum and every type holds exactly.
  Filled(const TensorDesc& desc, int seed)
      : desc_(desc),
        padded_(padded_dims(desc)),
        mapped_(next_multiple(size_in_bytes(desc), page)),
        pages_(static_cast<char*>(
            mmap(nullptr, mapped_ + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        data_(pages_) {
    std::memset(pages_, junk, mapped_);
    mprotect(pages_ + mapped_, page, PROT_NONE);
    Index last = padded_;
    for (std::int64_t& index : last) --index;
    if (any_below(3) != 0) data_ += pages_ + mapped_ - (element(last) + bytes());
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

  Filled(const Filled&) = delete;
  Filled& operator=(const Filled&) = delete;
  ~Filled() { munmap(pages_, mapped_ + page); }

  void* data() { return data_; }

  // The index is broadcast.
  double operator[](Index index) const {
    for (std::size_t dim = 0; dim < index.size(); ++dim) index[dim] %= desc_.dims[dim];
    return value_at(index);
  }

  // Checks every element, and that nothing else has changed. The elements are then lost.
  void expect(const std::function<double(const Index&)>& truth, double tolerance = 0) {
    std::size_t wrong = 0;
    for_each_index(padded_, [&](const Index& index) {
      const bool is_padding = !std::ranges::equal(index, desc_.dims, std::less());
      const double expected = is_padding ? 0 : truth(index);
      const double got = value_at(index);
      std::memset(element(index), junk, bytes());
      if (!(std::fabs(got - expected) <= tolerance * (1 + std::fabs(expected))) && wrong++ == 0) {
        RC_LOG() << "at " << rc::toString(index) << ": expected " << expected << ", got " << got << '\n';
      }
    });
    RC_ASSERT(wrong == 0U);
    RC_ASSERT(std::all_of(pages_, pages_ + mapped_, [](char byte) { return byte == junk; }));
  }

 private:
  static constexpr std::size_t page = 4096;
  static constexpr char junk = 0x41;

  double value_at(const Index& index) const {
    std::uint32_t bits = 0;
    std::memcpy(reinterpret_cast<char*>(&bits) + 4 - bytes(), element(index), bytes());
    return desc_.type == DataType::s8 ? static_cast<std::int8_t>(bits >> 24) : double{std::bit_cast<float>(bits)};
  }

  std::size_t bytes() const { return static_cast<std::size_t>(bytes_of(desc_.type)); }

  char* element(Index index) const {
    if (const Dims& strides = desc_.layout.strides; !strides.empty()) {
      return data_ +
             std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0}) * bytes_of(desc_.type);
    }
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
    return data_ + static_cast<std::size_t>(offset) * bytes();
  }

  TensorDesc desc_;
  Dims padded_;
  std::size_t mapped_;
  char* pages_;
  char* data_;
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

TensorDesc any_small_tensor(DataType type) {
  const Dims dims = any_dims(1500);
  TensorDesc tensor{dims, type, any_layout(dims.size())};
  if (size_in_bytes(tensor) > 12000) tensor.layout.blocks.clear();
  return perhaps_a_view(tensor);
}

TensorDesc any_like(const TensorDesc& tensor, const Dims& dims, DataType type) {
  TensorDesc like = any_tensor(dims, type, tensor.layout);
  if (size_in_bytes(like) > 12000) like.layout.blocks.clear();
  return perhaps_a_view(like);
}

void run(const Computation& computation, std::initializer_list<Argument> arguments) {
  const auto isa = static_cast<Isa>(any_below(static_cast<int>(host_isa().value()) + 1));
  const Caches caches = any_below(2) == 0 ? Caches{64, 128, 256} : Caches{32 << 10, 1 << 20, 32 << 20};
  const Program program(computation, isa, Team(1), caches);
  RC_LOG() << name(isa) << ' ' << program.name() << '\n';
  for (const Operand& operand : computation.operands) {
    if (operand.arg) RC_LOG() << name(*operand.arg) << ' ' << operand.tensor << '\n';
  }
  program(arguments, nullptr, nullptr);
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

RC_GTEST_PROP(SmallMachine, AReorderScalesAlongAnyDimensions, ()) {
  const TensorDesc from = any_small_tensor(any_of(test_types));
  ReorderDesc desc{from, any_like(from, from.dims, DataType::f32)};
  const TensorDesc factors = any_like(from, any_broadcast(from.dims), DataType::f32);
  desc.attributes.scales.push_back({Arg::src, factors});
  Filled src(from, 1);
  Filled scales(factors, 2);
  Filled dst(desc.dst, 0);
  run(ops::computation_of(desc),
      {{Arg::src, src.data()}, {scales_of(Arg::src), scales.data()}, {Arg::dst, dst.data()}});
  dst.expect([&](const Index& index) { return src[index] * scales[index]; });
}

RC_GTEST_PROP(SmallMachine, AnEltwiseGradientMayOverwriteItsInput, ()) {
  const TensorDesc desc = any_small_tensor(DataType::f32);
  Filled x(desc, 1);
  Filled dy(desc, 2);
  Filled in_place(desc, 2);
  run(ops::computation_of(EltwiseDesc{Direction::backward, {EltwiseAlgorithm::square}, desc}),
      {{Arg::src, x.data()}, {Arg::diff_dst, in_place.data()}, {Arg::diff_src, in_place.data()}});
  in_place.expect([&](const Index& index) { return 2 * x[index] * dy[index]; });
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

RC_GTEST_PROP(SmallMachine, ShortRowsAreJoinedUnderSeveralBroadcasts, ()) {
  const Dims dims{1 + any_below(4), 1 + any_below(70), 1 + any_below(5), 2 + any_below(7)};
  const auto any_input = [&] { return tensor(any_broadcast(dims), "abcd", any_of(test_types)); };
  BinaryDesc desc{BinaryAlgorithm::sub, any_input(), any_input(), tensor(dims, "abcd", any_of(test_types))};
  const TensorDesc factors = any_input();
  desc.attributes.post_ops.emplace_back(BinaryPostOp{BinaryAlgorithm::mul, factors});
  Filled a(desc.src, 1);
  Filled b(desc.src1, 2);
  Filled c(factors, 3);
  Filled dst(desc.dst, 0);
  run(ops::computation_of(desc),
      {{Arg::src, a.data()}, {Arg::src1, b.data()}, {of_post_op(0, Arg::src1), c.data()}, {Arg::dst, dst.data()}});
  dst.expect([&](const Index& index) { return (a[index] - b[index]) * c[index]; });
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
  const TensorDesc addends = any_like(from, any_broadcast(to.dims), any_of(test_types));
  const TensorDesc factors = any_like(from, any_broadcast(from.dims), DataType::f32);
  desc.attributes.post_ops.emplace_back(BinaryPostOp{BinaryAlgorithm::add, addends});
  const bool scales = sums && any_below(2) == 0;
  if (scales) desc.attributes.scales.push_back({Arg::src, factors});
  Filled src(from, 1);
  Filled added(addends, 2);
  Filled scale(factors, 3);
  Filled dst(to, 0);
  run(ops::computation_of(desc), {{Arg::src, src.data()},
                                  {zero_points_of(Arg::src), &zero_point},
                                  {scales_of(Arg::src), scale.data()},
                                  {of_post_op(0, Arg::src1), added.data()},
                                  {Arg::dst, dst.data()}});
  Totals totals(to.dims, sums ? 0 : -100);
  for_each_index(from.dims, [&](const Index& index) {
    double& total = totals[index];
    const double term = (src[index] - zero_point) * (scales ? scale[index] : 1);
    total = sums ? total + term : std::max(total, term);
  });
  dst.expect([&](const Index& index) { return totals[index] + added[index]; });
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
