#include "reference/core/screen.hpp"

namespace benchjit::reference {
namespace {

// If one witness is NaN and the other isn't, the definition accepts anything, so it doesn't matter which is kept.
template <class Real>
Witnesses<Real> sorted(Real a, Real b) {
  return {lesser(a, b), greater(a, b)};
}

template <class Real>
Witnesses<Real> sorted(Real a, Real b, Real c) {
  return {lesser(lesser(a, b), c), greater(greater(a, b), c)};
}

// What may be added to `truth` so that the sum, rounded, is within `ulps` of it. Beside a power of two, that takes the
// smaller spacing for the error and the larger for the rounding.
inline double reach_of(double truth, double ulps, const Spacing& spacing) {
  return ulps * spacing.at(truth * (1 - 0x1p-18)) - spacing.at(truth * (1 + 0x1p-18)) / 2;
}

}  // namespace

template <class Real>
class Screen<Real>::Steps {
 public:
  Steps(Screen& screen, const Stages& stages) : screen_(screen), walk_(screen.walk_), stages_(stages) {}

  void operator()(const Curve& curve) {
    if (curve.line && std::is_same_v<Real, float>) return follow_line(*curve.line);
    screen_.apply(curve, stages_.output_of(curve, screen_.rule_));
  }

  void operator()(const BinaryStep& step) {
    const Real* y = scaled(step, rooms_[0]);
    if (step.kind == BinaryKind::select) {
      return transform([y, condition = walk_.read(*step.condition, rooms_[1])](Real x, std::size_t i) {
        const Real other = y[i];
        return condition[i] != 0 ? x : other;
      });
    }
    with_binary<Real>(step.kind, [&](auto each) { transform([=](Real x, std::size_t i) { return each(x, y[i]); }); });
    if (step.kind == BinaryKind::min || step.kind == BinaryKind::max) screen_.zero_signs_ = ZeroSigns::equal;
    if (has_rounding(step.kind)) drift();
  }

  void operator()(const MultiplyAddStep& step) {
    const Real* factor = step.product ? scaled(*step.product, rooms_[0]) : walk_.repeated(1, rooms_[0]);
    const Real* scale = walk_.read_or(step.sum.quantization.scales, 1, rooms_[1]);
    const Real sign = step.sum.kind == BinaryKind::sub ? -1 : 1;
    spread([=, y = unscaled(step.sum, rooms_[2])](Real x, std::size_t i) {
      const Real own = x * factor[i];
      const Real added = sign * y[i] * scale[i];
      return sorted(own + added, std::fma(x, factor[i], added), std::fma(sign * y[i], scale[i], own));
    });
    drift();
  }

  void operator()(const Quantization& step) {
    const Real* scale = walk_.read(*step.scales, rooms_[0]);
    spread([scale, zero_point = walk_.read_or(step.zero_points, 0, rooms_[1])](Real x, std::size_t i) {
      const Real inverse = 1 / scale[i];
      return sorted(x / scale[i] + zero_point[i], x * inverse + zero_point[i], std::fma(x, inverse, zero_point[i]));
    });
  }

 private:
  // The bound lets the input move by two ulps. Moving it by one or two is enough to take in a kernel that rounds its
  // product before it adds beta. An input that is tiny or about to overflow stays where it is.
  void follow_line(const Function& line) {
    const auto alpha = static_cast<Real>(line.alpha);
    const auto beta = static_cast<Real>(line.beta);
    screen_.move_to([=, low = screen_.low_, high = screen_.high_](std::size_t i) {
      const auto play = [](Real x) {
        const Real size = std::fabs(x);
        return ((size > Real{0x1p-100}) & (size < Real{0x1p127})) ? size * Real{0x1p-23} : 0;
      };
      return sorted(std::fma(alpha, low[i] - play(low[i]), beta), std::fma(alpha, high[i] + play(high[i]), beta));
    });
  }

  template <class Formula>
  void transform(Formula formula) {
    if (!screen_.are_points())
      return spread([=](Real x, std::size_t i) { return sorted(formula(x, i), formula(x, i)); });
    Real* const to = screen_.low_room_;
    for_each_lane(walk_.size(), [=, from = screen_.low_](std::size_t i) { to[i] = formula(from[i], i); });
    screen_.low_ = screen_.high_ = to;
  }

  // For a step that a kernel may compute in several ways. `results(x, i)` gives the least and the greatest of them.
  template <class Results>
  void spread(Results results) {
    screen_.move_to([results, low = screen_.low_, high = screen_.high_](std::size_t i) {
      const Witnesses<Real> a = results(low[i], i);
      const Witnesses<Real> b = results(high[i], i);
      return Witnesses<Real>{lesser(a.low, b.low), greater(a.high, b.high)};
    });
  }

  // The loose rule lets each step be a little off. This takes half of that, and nothing close to overflow.
  void drift() {
    if (!stages_.may_drift(screen_.rule_)) return;
    spread([](Real x, std::size_t) {
      const Real error = std::fabs(x) < Real{0x1p127} ? x * Real{0x1p-22} : 0;
      return sorted(x - error, x + error);
    });
  }

  template <class Formula>
  const Real* combined(const Real* y, const std::optional<Operand>& other, Room<Real>& room, Formula formula) {
    if (!other) return y;
    Real* const to = room.data();
    for_each_lane(walk_.size(), [=, z = walk_.read(*other, rooms_[3])](std::size_t i) { to[i] = formula(y[i], z[i]); });
    return to;
  }

  const Real* unscaled(const BinaryStep& step, Room<Real>& room) {
    return combined(walk_.read(step.operand, room), step.quantization.zero_points, room, std::minus<Real>());
  }

  const Real* scaled(const BinaryStep& step, Room<Real>& room) {
    return combined(unscaled(step, room), step.quantization.scales, room, std::multiplies<Real>());
  }

  std::array<Room<Real>, 4> rooms_;
  Screen& screen_;
  Walk& walk_;
  const Stages& stages_;
};

template <class Real>
Screen<Real>& Screen<Real>::follow(const Stages& stages) {
  for (const ChainStep& step : stages.steps(rule_)) std::visit(Steps(*this, stages), step);
  return *this;
}

template <class Real>
Screen<Real>& Screen<Real>::apply(const Curve& curve, std::optional<Type> output, const Real* factors) {
  const bool is_f32 = std::is_same_v<Real, float> || curve.bound.is_f32;
  const auto round = [=](double x) {
    return static_cast<Real>(std::is_same_v<Real, float> ? x : choose(is_f32, static_cast<float>(x), x));
  };
  // How far an input may move, as a share of its size. A tiny one stays, as it may in the definition.
  const double play = is_f32 && !is_narrower_than_f32(output) ? curve.bound.input_ulps * 0x1p-24 : 0;
  const auto find_truth = [&](const Real* x, double shift, double* truth) {
    for_each_lane(size_, [=](std::size_t i) {
      const Real input = round(x[i]);
      const Real sign = std::fabs(input) > Real{0x1p-120} ? std::copysign(Real{1}, input) : 0;
      truth[i] = shift == 0 ? input : input * (1 + sign * shift);
    });
    curve.values(truth, truth, size_);
    return truth;
  };
  std::array<Room<double>, 2> rooms;
  double* const a = find_truth(low_, -play, rooms[0].data());
  double* b = are_points() && play == 0 ? a : find_truth(high_, play, rooms[1].data());
  if (factors != nullptr && curve.bound.ulps == 0) {
    for_each_lane(size_, [=](std::size_t i) { a[i] *= factors[i]; });
  } else if (factors != nullptr) {
    // One witness has a slope that is flushed or overflows, and the other one that underflows upwards.
    const double underflow = is_narrower_than_f32(output) ? 0 : 2 * least_f32;
    for_each_lane(size_, [=, from = std::exchange(b, rooms[1].data()), to = rooms[1].data()](std::size_t i) {
      const double first = choose(std::fabs(a[i]) > greatest_f32, a[i] * infinity, a[i]);
      const bool is_tiny = std::fabs(first) < least_normal_f32;
      to[i] = (from[i] + choose(is_tiny & (first != 0), std::copysign(underflow, first), 0)) * factors[i];
      a[i] = choose(is_tiny, 0, first) * factors[i];
    });
  }

  if (curve.bound.ulps == 0 && a == b) {
    for_each_lane(size_, [=, to = low_room_](std::size_t i) { to[i] = round(a[i]); });
    return start_at(low_room_, ZeroSigns::equal);
  }
  if (curve.bound.ulps == 0) return move_to([=](std::size_t i) { return sorted(round(a[i]), round(b[i])); });
  // `beyond(truth, direction, i)` is the witness below or above a true value.
  const auto start_beyond = [&](auto beyond) -> Screen& {
    if (a == b) return start_between([=](std::size_t i) { return Range{beyond(a[i], -1, i), beyond(a[i], 1, i)}; });
    return start_between([=](std::size_t i) {
      return Range{beyond(lesser(a[i], b[i]), -1, i), beyond(greater(a[i], b[i]), 1, i)};
    });
  };
  if (is_narrower_than_f32(output)) {
    return start_beyond([spacing = Spacing::of(*output)](double truth, int direction, std::size_t) {
      return direction < 0 ? spacing.down(truth) : spacing.up(truth);
    });
  }
  // The true values have errors of their own, which are slight in f32's ulps but not in f64's.
  const auto reach = [ulps = curve.bound.ulps * (is_f32 ? 0.99 : 0.5),
                      spacing = Spacing::of(is_f32 ? Type::f32 : Type::f64)](double truth) {
    return reach_of(truth, ulps, spacing);
  };
  if (rule_ == Rule::full)
    return start_beyond(
        [=](double truth, int direction, std::size_t) { return round(truth + direction * reach(truth)); });
  Room<Real> ones;
  const Real* dy = factors != nullptr ? factors : walk_.repeated(1, ones);
  // The loose rule's absolute tolerance depends on the lowest allowed x, which the screen knows only if x is exact.
  return start_beyond(
      [=, x = low_, floor = are_points() ? loose_floor : 0](double truth, int direction, std::size_t i) {
        const auto modest = [](double size) { return choose(std::fabs(size) < 0x1p100, std::fabs(size), 0); };
        const double more = loose_share * modest(truth) + floor * modest((1 + std::fabs(double{x[i]})) * dy[i]);
        return round(truth + direction * (reach(truth) + 0.9 * more));
      });
}

template <class Real>
void Screen<Real>::finish() {
  if (low_ != sure_.low) round_all(low_, size_, sure_.type, sure_.low);
  if (!are_points() && high_ != sure_.high) round_all(high_, size_, sure_.type, sure_.high);
  sure_.form = zero_signs_ == ZeroSigns::differ ? Form::signed_value : Form::value;
  if (!are_points()) sure_.form = Form::between;
}

template class Screen<float>;
template class Screen<double>;

}  // namespace benchjit::reference
