#include "reference/core/chain.hpp"

#include <algorithm>

#include "reference/core/function_bounds.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// Calls `action` with the function, for all but `select`.
template <class Action>
void with_binary(BinaryKind kind, const Action& action) {
  using enum BinaryKind;
  switch (kind) {
    case add: return action([](double x, double y) { return x + y; });
    case sub: return action([](double x, double y) { return x - y; });
    case mul: return action([](double x, double y) { return x * y; });
    case div: return action([](double x, double y) { return x / y; });
    case min: return action([](double x, double y) { return choose((x < y) | std::isnan(x), x, y); });
    case max: return action([](double x, double y) { return choose((x > y) | std::isnan(x), x, y); });
    case ge: return action([](double x, double y) { return choose(x >= y, 1, 0); });
    case gt: return action([](double x, double y) { return choose(x > y, 1, 0); });
    case le: return action([](double x, double y) { return choose(x <= y, 1, 0); });
    case lt: return action([](double x, double y) { return choose(x < y, 1, 0); });
    case eq: return action([](double x, double y) { return choose(x == y, 1, 0); });
    default: return action([](double x, double y) { return choose(x != y, 1, 0); });
  }
}

bool is_one_ieee_step(const Chain& chain) {
  if (!chain.src.empty() || !chain.dst.empty() || chain.steps.size() > 1) return false;
  const auto* binary = chain.steps.empty() ? nullptr : std::get_if<BinaryStep>(chain.steps.data());
  return binary == nullptr || binary->quantization.empty();
}

// A product is held back as a value and its factor until the next step, which may be an addition that is fused with it.
class ChainFollower {
 public:
  ChainFollower(const Chain& chain, Ranges& ranges, Walk& walk, Leeway leeway)
      : chain_(chain), ranges_(ranges), walk_(walk), leeway_(leeway), round_(ranges.arithmetic) {}

  void follow(Expected& expected) {
    if (chain_.src.zero_points) combine(BinaryKind::sub, read(*chain_.src.zero_points, operand_));
    if (chain_.src.scales) hold_factor(*chain_.src.scales);
    for (const ChainStep& step : chain_.steps) {
      const bool is_last = &step == &chain_.steps.back() && chain_.dst.empty();
      output_ = is_last ? std::optional(expected.type) : std::nullopt;
      std::visit([this](const auto& each) { take(each); }, step);
    }
    quantize();
    settle();
    round_ranges(ranges_, leeway_, expected, is_one_ieee_step(chain_) ? Subnormals::kept : Subnormals::flushed);
  }

 private:
  const double* read(const Operand& operand, Values& values) {
    walk_.read(operand, values, round_.type);
    return values.data();
  }

  void fill(Values& values, double value) const { std::fill_n(values.data(), ranges_.size, value); }

  // `step(x, i)` only rises or only falls with x, but for a turn at `turn(i)`.
  template <class Formula, class Turn = std::nullptr_t>
  void transform(Formula step, Turn turn = nullptr) {
    const auto rounded = [step, round = round_](double x, std::size_t i) { return round(step(x, i)); };
    if (ranges_.are_points) {
      for_each_lane(ranges_.size, [rounded, x = ranges_.low.data()](std::size_t i) { x[i] = rounded(x[i], i); });
      return;
    }
    spread([=](Range x, std::size_t i) {
      const Range ends = hull(rounded(x.low, i), rounded(x.high, i));
      if constexpr (std::is_null_pointer_v<Turn>) {
        return ends;
      } else {
        const double at = turn(i);
        return choose((x.low <= at) & (at <= x.high), hull(ends, rounded(at, i)), ends);
      }
    });
  }

  template <class Formula>
  void spread(Formula step) {
    for_each_lane(ranges_.size, [step, ends = ranges_.update()](std::size_t i) {
      const Range x = ends.get(i);
      ends.set(i, choose(is_anything(x), anything, step(x, i)));
    });
  }

  // After each step that rounds. Other libraries reorder a chain's steps, and compute in f32 whatever the source.
  void allow_for_rounding() {
    if (leeway_ == Leeway::none) return;
    if (walk_.subnormals() == Subnormals::flushed) ranges_.allow_flushing();
    if (leeway_ != Leeway::loose || (is_one_ieee_step(chain_) && round_.type == Type::f32)) return;
    spread([](Range x, std::size_t) {
      constexpr double less = 1 - 0x1p-21;
      constexpr double more = 1 + 0x1p-21;
      return Range{x.low * (x.low > 0 ? less : more), x.high * (x.high > 0 ? more : less)};
    });
  }

  void combine(BinaryKind kind, const double* y) {
    using enum BinaryKind;
    with_binary(kind, [&](auto function) {
      const auto step = [=](double x, std::size_t i) { return function(x, y[i]); };
      transform(step);
    });
    if (kind == min || kind == max) ranges_.zero_signs = ZeroSigns::equal;
    if (kind <= div) allow_for_rounding();
  }

  void hold_factor(const Operand& factors) {
    settle();
    read(factors, factor_);
    has_factor_ = true;
  }

  void settle() {
    if (std::exchange(has_factor_, false)) combine(BinaryKind::mul, factor_.data());
  }

  // Adds operand_, times operand_factor_ if `is_scaled`. Either product may be fused.
  void add_products(bool is_scaled) {
    if (leeway_ != Leeway::stated) settle();
    if (!has_factor_ && !is_scaled) return combine(BinaryKind::add, operand_.data());
    if (leeway_ == Leeway::none) return combine(BinaryKind::add, scaled_operand());
    if (!std::exchange(has_factor_, false)) fill(factor_, 1);
    if (!is_scaled) fill(operand_factor_, 1);
    // Products may have been flushed, which only one that isn't fused shows.
    const double least = walk_.subnormals() == Subnormals::flushed ? least_normal_f32 : 0;
    spread([least, round = round_, f = factor_.data(), y = operand_.data(), g = operand_factor_.data()](Range x,
                                                                                                        std::size_t i) {
      const auto product = [&](double a, double b) { return choose(std::fabs(a * b) < least, 0, round(a * b)); };
      const double addend = product(y[i], g[i]);
      const auto sums = [&](double value) {
        const double own = product(value, f[i]);
        return hull(hull(round(own + addend), round.fused(value, f[i], addend)), round.fused(y[i], g[i], own));
      };
      return hull(sums(x.low), sums(x.high));
    });
    allow_for_rounding();
  }

  template <class Formula>
  const double* change_operand(Formula formula) {
    for_each_lane(ranges_.size,
                  [formula, round = round_, y = operand_.data()](std::size_t i) { y[i] = round(formula(y[i], i)); });
    return operand_.data();
  }

  const double* scaled_operand() {
    return change_operand([g = operand_factor_.data()](double y, std::size_t i) { return y * g[i]; });
  }

  void subtract_from_operand(const double* zero_points) {
    change_operand([zero_points](double y, std::size_t i) { return y - zero_points[i]; });
  }

  void take(const Function& function) {
    settle();
    apply_function(ranges_, function, leeway_, output_);
    flush_if_asked();
  }

  void take(const Curve& curve) {
    settle();
    apply_curve(ranges_, curve, leeway_, output_);
    flush_if_asked();
  }

  void flush_if_asked() {
    if (leeway_ != Leeway::none && walk_.subnormals() == Subnormals::flushed) ranges_.allow_flushing();
  }

  void take(const SumStep& sum) {
    read(sum.previous, operand_);
    if (sum.zero_point != 0) {
      fill(operand_factor_, round_(sum.zero_point));
      subtract_from_operand(operand_factor_.data());
    }
    if (sum.scale != 1) fill(operand_factor_, sum.scale);
    add_products(sum.scale != 1);
  }

  void take(const PreluStep& prelu) {
    settle();
    transform([w = read(prelu.weights, operand_)](double x, std::size_t i) { return x > 0 ? x : x * w[i]; },
              [](std::size_t) { return 0.0; });
    allow_for_rounding();
  }

  void take(const BinaryStep& step) {
    using enum BinaryKind;
    const double* y = read(step.operand, operand_);
    if (step.quantization.zero_points) subtract_from_operand(read(*step.quantization.zero_points, operand_factor_));
    const bool is_scaled = step.quantization.scales.has_value();
    if (is_scaled) read(*step.quantization.scales, operand_factor_);
    if (step.kind == sub) change_operand([](double value, std::size_t) { return -value; });
    if (step.kind == add || step.kind == sub) return add_products(is_scaled);

    if (is_scaled) scaled_operand();
    settle();
    if (step.kind == mul) {
      std::copy_n(y, ranges_.size, factor_.data());
      has_factor_ = true;
    } else if (step.kind == select) {
      const double* condition = read(*step.condition, operand_factor_);
      transform([=](double x, std::size_t i) {
        const double other = y[i];
        return condition[i] != 0 ? x : other;
      });
    } else if ((step.kind == eq || step.kind == ne) && !ranges_.are_points) {
      transform(
          [y, same = step.kind == eq ? 1.0 : 0.0](double x, std::size_t i) { return x == y[i] ? same : 1 - same; },
          [y](std::size_t i) { return y[i]; });
    } else {
      combine(step.kind, y);
    }
  }

  // The division may be a multiplication by the rounded reciprocal, and that may be fused with adding the zero point.
  void quantize() {
    const Quantization& dst = chain_.dst;
    if (dst.zero_points) read(*dst.zero_points, operand_);
    if (dst.scales) settle();
    if (!dst.scales || leeway_ != Leeway::stated) {
      if (dst.scales) combine(BinaryKind::div, read(*dst.scales, operand_factor_));
      if (dst.zero_points) add_products(false);
      return;
    }
    if (!dst.zero_points) fill(operand_, 0);
    spread([round = round_, s = read(*dst.scales, operand_factor_), z = operand_.data()](Range x, std::size_t i) {
      const double inverse = round(1 / s[i]);
      const auto results = [&](double value) {
        const Range unfused = hull(round(round(value / s[i]) + z[i]), round(round(value * inverse) + z[i]));
        return hull(unfused, round.fused(value, inverse, z[i]));
      };
      return hull(results(x.low), results(x.high));
    });
  }

  const Chain& chain_;
  Ranges& ranges_;
  Walk& walk_;
  Leeway leeway_;
  Arithmetic round_;
  std::optional<Type> output_;  // Set for the last step, if nothing follows it.
  bool has_factor_ = false;
  Values factor_;
  Values operand_;
  Values operand_factor_;
};

}  // namespace

void follow_chain(const Chain& chain, Ranges& ranges, Walk& walk, Leeway leeway, Expected& expected) {
  ChainFollower(chain, ranges, walk, leeway).follow(expected);
}

void finish_results(const Chain& chain, Ranges& results, Walk& walk, Leeway leeway, Expected& expected) {
  if (chain.empty()) return round_ranges(results, leeway, expected, Subnormals::flushed);
  results.round_to(results.arithmetic);
  if (leeway != Leeway::none) results.allow_flushing();
  follow_chain(chain, results, walk, leeway, expected);
}

}  // namespace benchjit::reference
