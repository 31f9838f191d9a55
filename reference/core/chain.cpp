#include "reference/core/chain.hpp"

namespace benchjit::reference {
namespace {

std::vector<ChainStep> steps_of(const Chain& chain, Rule rule) {
  using enum BinaryKind;
  std::vector<ChainStep> steps;
  const auto append = [&](const BinaryStep& step) {
    if (step.kind != add && step.kind != sub) {
      steps.emplace_back(step);
      return;
    }
    MultiplyAddStep both{std::nullopt, step};
    const auto* last = steps.empty() ? nullptr : std::get_if<BinaryStep>(&steps.back());
    if (rule == Rule::full && last != nullptr && last->kind == mul) {
      both.product = *last;
      steps.pop_back();
    }
    steps.push_back(both.product || step.quantization.scales ? ChainStep(both) : step);
  };
  if (chain.src.zero_points) append({sub, *chain.src.zero_points});
  if (chain.src.scales) append({mul, *chain.src.scales});
  for (const ChainStep& step : chain.steps) {
    const auto* binary = std::get_if<BinaryStep>(&step);
    binary != nullptr ? append(*binary) : steps.push_back(step);
  }
  if (chain.dst.scales && rule == Rule::full) {
    steps.emplace_back(chain.dst);
  } else {
    if (chain.dst.scales) append({div, *chain.dst.scales});
    if (chain.dst.zero_points) append({add, *chain.dst.zero_points});
  }
  return steps;
}

// Takes one element through the steps. Its value is rounded as it enters each, and its range as it leaves.
class Follower {
 public:
  // The operand with the index `held_back` is read as 0.
  Follower(const Stages& stages, Bounded x, const Element& at, Rule rule, std::optional<std::size_t> held_back = {})
      : stages_(stages), x_(x), at_(at), rule_(rule), round_(stages.arithmetic()), held_back_(held_back) {}

  double held_back_value() const { return held_back_value_; }

  Bounded follow() {
    for (const auto& step : stages_.steps(rule_)) std::visit([this](const auto& each) { take(each); }, step);
    return x_;
  }

 private:
  double read(const Operand& operand) {
    if (operand.index != held_back_) return round_(at_.value(operand));
    held_back_value_ = at_.value(operand);
    return 0;
  }

  double scale_of(const BinaryStep& step) const { return at_.value_or(step.quantization.scales, 1); }
  double scaled(const BinaryStep& step) { return round_(unscaled(step) * scale_of(step)); }

  double unscaled(const BinaryStep& step) {
    return round_(read(step.operand) - round_(at_.value_or(step.quantization.zero_points, 0)));
  }

  // `formula` must be monotonic in x on each side of `turn`, or everywhere if `turn` is NaN.
  template <class Formula>
  void apply(Formula formula, double turn = not_a_number) {
    const Range before = x_.range;
    x_.value = formula(round_(x_.value));
    if (before == anything) return;
    x_.range = hull(round_(formula(before.low)), round_(formula(before.high)));
    if (before.low < before.high && before.holds(turn)) x_.range = hull(x_.range, round_(formula(turn)));
  }

  // For a step that a kernel may compute in several ways, whose range `results` gives for one x.
  template <class Results>
  void apply_any_way(double value, Results results) {
    x_ = {value, x_.range == anything ? anything : hull(results(x_.range.low), results(x_.range.high))};
  }

  void allow_for_flushing() {
    if (at_.subnormals() == Subnormals::flushed) x_.range = or_flushed(x_.range);
  }

  void allow_for_rounding() {
    allow_for_flushing();
    if (!stages_.may_drift(rule_)) return;
    constexpr double less = 1 - 0x1p-21;
    constexpr double more = 1 + 0x1p-21;
    x_.range.low *= x_.range.low > 0 ? less : more;
    x_.range.high *= x_.range.high > 0 ? more : less;
  }

  void take(const BinaryStep& step) {
    using enum BinaryKind;
    const BinaryKind kind = step.kind;
    const double y = scaled(step);
    if (kind == select) return apply([y, keeps_x = read(*step.condition) != 0](double x) { return keeps_x ? x : y; });
    const double turn = kind == eq || kind == ne ? y : (kind == prelu ? 0 : not_a_number);
    with_binary<double>(kind, [&](auto function) { apply([&](double x) { return function(x, y); }, turn); });
    if (kind == min || kind == max) x_.zero_signs = ZeroSigns::equal;
    if (has_rounding(kind)) allow_for_rounding();
  }

  void take(const MultiplyAddStep& step) {
    const double factor = step.product ? scaled(*step.product) : 1;
    const double y = step.sum.kind == BinaryKind::sub ? -unscaled(step.sum) : unscaled(step.sum);
    const double scale = scale_of(step.sum);
    // A product that isn't fused may be flushed to zero before the addition.
    const auto product = [&](double a, double b) {
      return at_.subnormals() == Subnormals::flushed && std::fabs(a * b) < least_normal_f32 ? 0 : round_(a * b);
    };
    apply_any_way(round_(round_(x_.value) * factor) + round_(y * scale), [&](double x) {
      const double unfused = round_(product(x, factor) + product(y, scale));
      return hull(hull(unfused, round_.fused(x, factor, product(y, scale))),
                  round_.fused(y, scale, product(x, factor)));
    });
    allow_for_rounding();
  }

  // The division may be a multiplication by the rounded reciprocal, and that may be fused with adding the zero point.
  void take(const Quantization& step) {
    const double scale = read(*step.scales);
    const double zero_point = step.zero_points ? read(*step.zero_points) : 0;
    const double inverse = round_(1 / scale);
    const double quotient = round_(x_.value) / scale;
    apply_any_way(step.zero_points ? round_(quotient) + zero_point : quotient, [&](double x) {
      const Range unfused = hull(round_(round_(x / scale) + zero_point), round_(round_(x * inverse) + zero_point));
      return hull(unfused, round_.fused(x, inverse, zero_point));
    });
  }

  void take(const Curve& curve) {
    x_ = function_result(curve, x_, round_, rule_, stages_.output_of(curve, rule_));
    allow_for_flushing();
  }

  const Stages& stages_;
  Bounded x_;
  const Element& at_;
  Rule rule_;
  Arithmetic round_;
  std::optional<std::size_t> held_back_;
  double held_back_value_ = 0;
};

template <class Function>
Bounded with_each_value(Bounded x, Function function) {
  if (x.range != anything) x.range = {function(x.range.low), function(x.range.high)};
  x.value = function(x.value);
  return x;
}

// Whether the chain has at most one step, and no tensor of scales or zero points.
bool has_one_step(const Chain& chain) {
  if (!chain.src.empty() || !chain.dst.empty() || chain.steps.size() > 1) return false;
  const auto* binary = chain.steps.empty() ? nullptr : std::get_if<BinaryStep>(chain.steps.data());
  const auto is_tensor = [](const std::optional<Operand>& operand) { return operand && !operand->constant; };
  return binary == nullptr || !(is_tensor(binary->quantization.scales) || is_tensor(binary->quantization.zero_points));
}

}  // namespace

Stages::Stages(const Chain& chain, Arithmetic arithmetic, Type output)
    : fused_(steps_of(chain, Rule::full)),
      apart_(steps_of(chain, Rule::loose)),
      arithmetic_(arithmetic),
      output_(output),
      is_one_step_(has_one_step(chain)),
      dst_zero_points_(chain.dst.zero_points ? std::optional(chain.dst.zero_points->index) : std::nullopt) {}

// ONNX rounds an integer before it adds the zero point. It rounds to f8 once, and not by way of f16, and saturates.
Bounded Stages::follow_onnx(Bounded x, const Element& at, Rule rule) const {
  if (!is_floating(output_) && dst_zero_points_) {
    Follower follower(*this, x, at, rule, dst_zero_points_);
    const Bounded unshifted = follower.follow();
    return with_each_value(unshifted,
                           [&](double y) { return std::nearbyint(arithmetic_(y)) + follower.held_back_value(); });
  }
  const Bounded result = Follower(*this, x, at, rule).follow();
  if (output_ != Type::f8_e4m3 && output_ != Type::f8_e5m2) return result;
  return with_each_value(result, [&, most = output_ == Type::f8_e4m3 ? 448.0 : 57344.0](double y) {
    const double spacing = Spacing::of(output_).at(y);
    return std::clamp(std::nearbyint(arithmetic_(y) / spacing) * spacing, -most, most);
  });
}

Allowed Stages::follow(Bounded x, const Element& at, Rule rule) const {
  const Bounded result = at.conventions().onnx ? follow_onnx(x, at, rule) : Follower(*this, x, at, rule).follow();
  return Allowed::rounded(result, arithmetic_, output_, rule, is_one_step_ ? Subnormals::kept : Subnormals::flushed);
}

Allowed Stages::finish(Bounded result, const Element& at, Rule rule) const {
  result.range = or_flushed(arithmetic_(result.range));
  return follow(result, at, rule);
}

}  // namespace benchjit::reference
