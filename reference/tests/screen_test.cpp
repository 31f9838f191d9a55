// The screen accepts nothing that the definition rejects, on wild data and with results round each bound's edge.
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <vector>

#include "reference/ops/elementwise.hpp"
#include "reference/ops/lnorm.hpp"
#include "reference/ops/matmul.hpp"
#include "reference/ops/prelu.hpp"
#include "reference/ops/reduction.hpp"
#include "reference/ops/softmax.hpp"
#include "reference/tests/evaluating.hpp"

namespace benchjit::reference {
namespace {

// Draws one problem's tensors and steps from a seed.
class DrawnProblem {
 public:
  explicit DrawnProblem(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool coin() { return below(2) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> all) {
    return all.begin()[below(all.size())];
  }

  Type any_type() {
    using enum Type;
    return one_of({f32, f32, f32, f32, bf16, f16, s32, s8, u8, f8_e5m2, f8_e4m3});
  }

  Type float_type() { return one_of({Type::f32, Type::f32, Type::bf16, Type::f16}); }

  Operand tensor(Type type, const Index& dims) {
    std::vector<Block> blocks;
    if (below(4) == 0) blocks.push_back({below(2), 4});
    Operand operand{addresses_.size(), type, {dims, one_of<std::vector<std::size_t>>({{0, 1}, {1, 0}}), blocks}};
    std::vector<std::uint64_t>& values = tensors_.emplace_back(operand.layout.size());
    const auto wild_in_64 = one_of<std::size_t>({0, 0, 1, 16, 64});
    const double unit = below(3) == 0 ? std::exp2(between(-140, 125)) : one_of({1.0, 4.0, 100.0});
    const double mean = below(4) == 0 ? unit * std::exp2(between(0, 26)) : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Number ordinary = Number::rounded(type, mean + unit * between(-1, 1));
      (below(64) < wild_in_64 ? wild(type) : ordinary).store(values.data(), i);
    }
    addresses_.push_back(values.data());
    return operand;
  }

  Operand whole(Type type) { return tensor(type, dims_); }
  Operand per_row() { return tensor(Type::f32, {dims_[0], 1}); }
  Operand per_column() { return tensor(float_type(), {1, dims_[1]}); }
  Operand broadcast(Type type, const Index& dims) { return tensor(type, {coin() ? 1 : dims[0], coin() ? 1 : dims[1]}); }
  std::optional<Operand> maybe(const Operand& operand) { return coin() ? std::optional(operand) : std::nullopt; }

  Function function() {
    const auto parameter = [&] { return one_of<double>({1, 0.5, -2, 2, 3, 0.3F, -0.7F}); };
    return {static_cast<FunctionKind>(below(static_cast<std::size_t>(FunctionKind::tanh) + 1)), parameter(),
            parameter()};
  }

  Chain chain(const Index& dims) {
    Chain chain{quantization(dims), {}, quantization(dims)};
    for (auto steps = one_of<std::size_t>({0, 1, 1, 2, 3, 4}); steps > 0; --steps) chain.steps.push_back(step(dims));
    return chain;
  }

  // Returns how many of the nominal values the screen accepted, and of how many.
  std::pair<std::size_t, std::size_t> check(Oracle& oracle) {
    std::pair<std::size_t, std::size_t> counts;
    evaluate(oracle, addresses_, [&](std::size_t output, Walk& walk) {
      for (const Rule rule : {Rule::full, Rule::loose}) check_strip(oracle, output, walk, rule, counts);
    });
    return counts;
  }

  const Index& dims() const { return dims_; }
  const std::vector<const void*>& addresses() const { return addresses_; }

  // Makes rows long enough for their elements to share slots. Call it before drawing any tensor.
  void lengthen_rows() { dims_ = {one_of<std::int64_t>({1, 2, 3, 4}), one_of<std::int64_t>({64, 83})}; }

 private:
  double between(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }

  static Number with_bits(Type type, std::uint64_t bits) { return Number::load(type, &bits, 0); }

  Number wild(Type type) {
    if (coin()) return with_bits(type, engine_());
    const double size = one_of({0.0, infinity, not_a_number, least_f32, least_normal_f32, greatest_f32, 88.72, 103.0,
                                std::exp2(std::round(between(-8, 8)))});
    return with_bits(type, Number::rounded(type, coin() ? size : -size).bits + (coin() ? 0 : below(5) - 2));
  }

  Quantization quantization(const Index& dims) {
    Quantization drawn;
    if (below(5) == 0) drawn.scales = broadcast(Type::f32, dims);
    if (below(7) == 0) drawn.zero_points = broadcast(Type::s32, dims);
    return drawn;
  }

  ChainStep step(const Index& dims) {
    const std::size_t choice = below(8);
    if (choice < 3) return value_curve(function());
    if (choice == 3) {
      BinaryStep sum{BinaryKind::add, tensor(any_type(), dims)};
      sum.quantization.scales.emplace(sum.operand).constant = 0.3F;
      if (coin()) sum.quantization.zero_points.emplace(sum.operand).constant = 3;
      return sum;
    }
    if (choice == 4) return BinaryStep{BinaryKind::prelu, broadcast(Type::f32, dims)};
    const auto kind = static_cast<BinaryKind>(below(coin() ? 3 : static_cast<std::size_t>(BinaryKind::select) + 1));
    return BinaryStep{kind, broadcast(any_type(), dims), quantization(dims), tensor(Type::s8, dims)};
  }

  static std::vector<Number> results_to_try(const Allowed& allowed, Number sure_low, Number sure_high) {
    const Type type = allowed.low.type;
    std::vector<Number> results{allowed.nominal, sure_low, sure_high};
    for (const double special : {0.0, -0.0, infinity, -infinity, not_a_number})
      results.push_back(Number::rounded(type, special));
    for (const Number end : {allowed.low, allowed.high}) {
      for (const int nudge : {-2, -1, 1, 2})
        results.push_back(with_bits(type, end.bits + static_cast<std::uint64_t>(nudge)));
    }
    return results;
  }

  static void check_strip(const Oracle& oracle, std::size_t output, Walk& walk, Rule rule,
                          std::pair<std::size_t, std::size_t>& counts) {
    std::array<StripBytes, 3> rooms{};
    Sure sure{oracle.outputs()[output].tensor->type, rooms[0].data(), rooms[1].data()};
    oracle.screen(output, walk, rule, sure);
    std::vector<std::optional<Allowed>> allowed(walk.size());
    std::vector<std::vector<Number>> results(walk.size());
    std::size_t tries = 0;
    walk.strips().for_each_element([&](std::size_t i) {
      allowed[i] = oracle.allowed(output, {walk, i}, rule);
      results[i] =
          results_to_try(*allowed[i], Number::load(sure.type, sure.low, i), Number::load(sure.type, sure.high, i));
      tries = results[i].size();
    });
    for (std::size_t each = 0; each < tries; ++each) {
      walk.strips().for_each_element([&](std::size_t i) { results[i][each].store(rooms[2].data(), i); });
      std::vector<std::uint8_t> doubts(walk.size());
      find_doubts(sure, rooms[2].data(), walk.size(), rule == Rule::loose ? ZeroSigns::equal : ZeroSigns::differ,
                  doubts.data());
      for (std::size_t i = 0; i < walk.size(); ++i) {
        if (!allowed[i]) continue;
        counts.second += each == 0 ? 1U : 0U;
        if (doubts[i] != 0) continue;
        counts.first += each == 0 ? 1U : 0U;
        ASSERT_TRUE(allowed[i]->accepts(results[i][each]))
            << "output " << output << ", element " << i << ", rule " << static_cast<int>(rule) << ": "
            << results[i][each].value() << " isn't from " << allowed[i]->low.value() << " to "
            << allowed[i]->high.value();
      }
    }
  }

  std::mt19937_64 engine_;
  Index dims_{one_of<std::int64_t>({1, 5, 9}), one_of<std::int64_t>({1, 2, 7, 37})};
  std::deque<std::vector<std::uint64_t>> tensors_;
  std::vector<const void*> addresses_;
};

// A screen that accepted nothing would be safe too, so it must also accept nearly all of the nominal values.
template <class Draw>
void check_screens(unsigned problems, Draw draw) {
  std::size_t accepted = 0;
  std::size_t all = 0;
  for (unsigned each = 0; each < problems && !testing::Test::HasFailure(); ++each) {
    const unsigned seed = each + problems * static_cast<unsigned>(GTEST_FLAG_GET(random_seed));
    SCOPED_TRACE(seed);
    DrawnProblem problem(seed);
    const auto [some, of] = problem.check(*draw(problem));
    accepted += some;
    all += of;
  }
  EXPECT_GT(accepted, all / 100 * 95);
}

TEST(Screens, OfChainsAcceptOnlyWhatIsAllowed) {
  check_screens(6000, [](DrawnProblem& p) {
    const Operand src = p.whole(p.any_type());
    const Chain chain = p.below(3) == 0 ? Chain{.steps = {value_curve(p.function())}} : p.chain(p.dims());
    return elementwise_oracle(src, chain, p.whole(p.any_type()), arithmetic_for(src.type));
  });
}

// Otherwise a check would be as slow as the definition.
TEST(Screens, AcceptTheTrueValuesOfEachFunctionAndSlope) {
  const Layout layout = row_major({200});
  std::vector<float> x(200);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 0.11F * static_cast<float>(i) - 11.05F;
  const Operand src{0, Type::f32, layout};
  const Operand dst{1, Type::f32, layout};
  for (int kind = 0; kind <= static_cast<int>(FunctionKind::tanh); ++kind) {
    const Function function{static_cast<FunctionKind>(kind), 1, 2.5};
    std::vector<std::unique_ptr<Oracle>> oracles;
    oracles.push_back(elementwise_oracle(src, {.steps = {value_curve(function)}}, dst, in_f32));
    if (function.kind != FunctionKind::round) oracles.push_back(gradient_oracle(function, src, src, dst));
    for (const std::unique_ptr<Oracle>& oracle : oracles) {
      std::vector<float> y(x.size());
      evaluate(*oracle, {x.data(), y.data()}, [&](std::size_t output, Walk& walk) {
        std::array<StripBytes, 3> rooms;
        Sure sure{Type::f32, rooms[0].data(), rooms[1].data()};
        oracle->write(output, walk);
        oracle->screen(output, walk, Rule::full, sure);
        EXPECT_FALSE(find_doubts(sure, y.data(), y.size(), ZeroSigns::differ, rooms[2].data<std::uint8_t>())) << kind;
      });
    }
  }
}

TEST(Screens, OfSlopesAcceptOnlyWhatIsAllowed) {
  check_screens(2000, [](DrawnProblem& p) {
    Function function = p.function();
    if (function.kind == FunctionKind::round) function.kind = FunctionKind::tanh;
    function.slope_from_result = p.coin();
    const Type type = p.any_type();
    const std::array tensors{p.whole(type), p.whole(type), p.whole(type)};
    return gradient_oracle(function, tensors[0], tensors[1], tensors[2]);
  });
}

TEST(Screens, OfSoftmaxAcceptOnlyWhatIsAllowed) {
  check_screens(2000, [](DrawnProblem& p) {
    const auto kind = static_cast<SoftmaxKind>(p.below(3));
    const std::size_t axis = p.below(2);
    const std::array tensors{p.whole(p.any_type()), p.whole(p.any_type()), p.whole(p.float_type())};
    if (p.below(3) == 0) return softmax_gradient_oracle(kind, axis, tensors[0], tensors[1], tensors[2]);
    return softmax_oracle(kind, axis, tensors[0], p.coin() ? Chain{} : p.chain(p.dims()), tensors[1]);
  });
}

std::unique_ptr<Oracle> draw_lnorm(DrawnProblem& p) {
  LnormOperands operands{p.whole(p.any_type()),     p.per_row(), p.per_row(),
                         p.maybe(p.per_column()),   p.coin(),    p.coin(),
                         p.one_of({0.0, 1e-5, 1.0})};
  if (operands.is_rms) operands.mean.reset();
  if (p.below(3) == 0) {
    return lnorm_gradient_oracle(
        operands, {p.whole(p.float_type()), p.whole(p.float_type()), p.maybe(p.per_column()), p.maybe(p.per_column())});
  }
  const std::optional<Operand> shift = p.maybe(p.per_column());
  const Chain chain = p.coin() ? Chain{} : p.chain(p.dims());
  return lnorm_oracle(operands, shift, chain, p.whole(p.any_type()));
}

TEST(Screens, OfLnormAcceptOnlyWhatIsAllowed) { check_screens(2000, draw_lnorm); }

TEST(Screens, OfLnormWithLongRowsAcceptOnlyWhatIsAllowed) {
  check_screens(400, [](DrawnProblem& p) {
    p.lengthen_rows();
    return draw_lnorm(p);
  });
}

TEST(Screens, OfLinearStepsAcceptOnlyWhatIsAllowed) {
  check_screens(1500, [](DrawnProblem& p) {
    const auto parameter = [&] { return p.one_of<double>({0, 1, -1, 0.3F, -7.7F, 1e-42F, -1e-20F, 3e38F}); };
    Chain chain;
    for (std::size_t steps = 1 + p.below(2); steps > 0; --steps)
      chain.steps.emplace_back(value_curve({FunctionKind::linear, parameter(), parameter()}));
    const Operand src = p.whole(p.float_type());
    return elementwise_oracle(src, chain, p.whole(p.any_type()), in_f32);
  });
}

TEST(Screens, OfReductionsAcceptOnlyWhatIsAllowed) {
  check_screens(3000, [](DrawnProblem& p) {
    const Operand dst = p.broadcast(p.any_type(), p.dims());
    return reduction_oracle({static_cast<ReductionKind>(p.below(9)), p.whole(p.any_type()), dst,
                             p.one_of({1.0, 2.0, 2.5}), p.one_of({0.0, 0.5, -1.0}),
                             p.coin() ? Chain{} : p.chain(dst.layout.dims())});
  });
}

TEST(Screens, OfProductsAcceptOnlyWhatIsAllowed) {
  check_screens(1000, [](DrawnProblem& p) {
    const auto depth = p.one_of<std::int64_t>({1, 4, 12});
    const auto factor = [&](const Index& dims) {
      const Type type = p.coin() ? p.float_type() : p.one_of({Type::s8, Type::u8});
      return Factor{p.tensor(type, dims), {p.maybe(p.broadcast(Type::f32, dims))}};
    };
    return matmul_oracle({.src = factor({p.dims()[0], depth}),
                          .weights = factor({depth, p.dims()[1]}),
                          .dst = p.whole(p.any_type()),
                          .bias = p.maybe(p.per_column()),
                          .chain = p.coin() ? Chain{} : Chain{.steps = p.chain(p.dims()).steps},
                          .precision = {p.one_of({53, 53, 8})}});
  });
}

std::unique_ptr<Oracle> draw_prelu(DrawnProblem& p) {
  if (p.below(8) == 0) p.lengthen_rows();
  const Type type = p.below(4) == 0 ? p.one_of({Type::f64, Type::s64}) : p.any_type();
  const Operand src = p.whole(type);
  const Operand weights = p.broadcast(type == Type::s64 || p.coin() ? type : p.any_type(), p.dims());
  if (type == Type::s64 || p.coin()) return prelu_oracle({src, weights, src, p.whole(type)});
  return prelu_oracle({src, weights, p.whole(type), p.whole(type), p.tensor(weights.type, weights.layout.dims())});
}

TEST(Screens, OfPreluAcceptOnlyWhatIsAllowed) { check_screens(1000, draw_prelu); }

TEST(Screens, TheShortcutTakesNominalValuesAndNoticesAnyChangedBit) {
  int shortcuts = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    DrawnProblem problem(seed);
    const std::unique_ptr<Oracle> oracle = draw_prelu(problem);
    evaluate(*oracle, problem.addresses(), [&](std::size_t output, Walk& walk) {
      oracle->write(output, walk);
      if (!oracle->holds_nominal_values(output, walk)) return;
      ++shortcuts;
      const Operand& tensor = *oracle->outputs()[output].tensor;
      walk.strips().for_each_element([&](std::size_t i) {
        const std::size_t offset = walk.offset_in(tensor.layout, i);
        const Number right = Number::load(tensor.type, walk.address_of(tensor), offset);
        const std::uint64_t bit = std::uint64_t{1} << problem.below(8 * bytes_of(tensor.type));
        Number{tensor.type, right.bits ^ bit}.store(walk.address_of(tensor), offset);
        EXPECT_FALSE(oracle->holds_nominal_values(output, walk)) << "seed " << seed << ", element " << i;
        right.store(walk.address_of(tensor), offset);
      });
    });
  }
  EXPECT_GT(shortcuts, 200);
}

}  // namespace
}  // namespace benchjit::reference
