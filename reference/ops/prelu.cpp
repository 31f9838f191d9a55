#include "reference/ops/prelu.hpp"

#include "reference/core/screen.hpp"
#include "reference/core/sums.hpp"

namespace benchjit::reference {
namespace {

// x > 0 ? carried : w * carried.
Allowed prelu_of(double x, Number w, Number carried) {
  if (x > 0) return Allowed::only(carried);
  const Type type = carried.type;
  if (type == Type::s64) return Allowed::only({type, w.bits * carried.bits});
  const Arithmetic round = type == Type::f64 ? in_f64 : arithmetic_for(type);
  const double product = round(round(w.value()) * carried.value());
  Allowed allowed = Allowed::only(Number::rounded(type, product));
  // The native conversion to bf16 makes a product below the smallest normal a zero of its sign. No other type may.
  if (type == Type::bf16 && std::fabs(product) < least_normal_f32) {
    allowed.also_right = Number::rounded(type, std::copysign(0.0, product));
  }
  return allowed;
}

// One term of dw. A product of finite values that overflows counts, so that its sum isn't judged.
template <class Real>
SizedSum slope_term(Real x, Real dy) {
  const double product = double{x} * dy;
  const double term = x > 0 ? 0 : product;
  if constexpr (std::is_same_v<Real, float>) return {term, size_if_finite(term)};
  return {term, choose(std::fabs(x / 2 + dy / 2) < infinity, std::fabs(term), 0)};
}

template <class Format>
bool is_above_zero(typename Format::Stored x) {
  // From the least subnormal to infinity, which is far cheaper to see in the bits than after widening them.
  if constexpr (std::is_same_v<Format, F16>) return static_cast<std::uint16_t>(x - 1) < 0x7c00;
  return Format::widen(x) > 0;
}

class PreluOracle final : public Oracle {
 public:
  explicit PreluOracle(PreluOperands operands)
      : operands_(std::move(operands)),
        sums_(operands_.weights.layout, operands_.src.type == Type::f64 ? Total::careful_sum : Total::sum),
        terms_(operands_.src.layout.elements() / std::max<std::int64_t>(operands_.weights.layout.elements(), 1)) {
    // Where each slope has one term, it is found beside its element, and needs no table.
    if (operands_.diff_weights && !has_sums()) add_output(*operands_.diff_weights, operands_.src.layout);
    add_output(operands_.result, operands_.src.layout);
    if (has_sums()) add_output(*operands_.diff_weights);
  }

  Facts facts(std::size_t output, const Element& at) const override {
    if (!has_sums() || is_result(output)) return {};
    return {{"terms", terms_}, {"sum", sums_.at(at).sum}, {"sum_of_magnitudes", sums_.at(at).sizes}};
  }

  std::size_t working_bytes(int threads) const override {
    return has_sums() ? 3 * Totals::bytes_for(operands_.src.layout, operands_.weights.layout, threads) : 0;
  }

 private:
  bool has_sums() const {
    return operands_.diff_weights && operands_.src.layout.dims() != operands_.weights.layout.dims();
  }

  bool is_result(std::size_t output) const { return outputs()[output].tensor == &operands_.result; }
  SumBound sum_bound(Subnormals subnormals) const { return {operands_.src.type, terms_, subnormals, has_exact_sums()}; }

  Allowed define(std::size_t output, const Element& at, Rule rule) const override {
    if (is_result(output))
      return prelu_of(at.value(operands_.src), at.number(operands_.weights), at.number(operands_.carried));
    const SizedSum dw = has_sums() ? sums_.at(at) : slope_term(at.value(operands_.src), at.value(operands_.carried));
    const Type type = operands_.diff_weights->type;
    return Allowed::rounded(sum_bound(at.subnormals())(dw), in_f64, type, rule,
                            type == Type::bf16 ? Subnormals::flushed : Subnormals::kept);
  }

  // One reading of the inputs serves both the sums and the result.
  void summarize_and_visit(const Visit& visit) override {
    if (!has_sums()) return visit_outputs(visit);
    Totals::add_up(walker(), operands_.src.layout, {&sums_.sums, &sums_.sizes}, [&](Walk& walk) {
      with_terms(walk, [&](auto term) { sums_.take(walk, term); });
      visit(0, walk);
    });
    visit_outputs(visit, 1);
  }

  // Calls `action` with a function from i to the term of the strip's element i.
  template <class Action>
  void with_terms(Walk& walk, const Action& action) const {
    const Type type = operands_.src.type;
    with_real(bytes_of(type) == 8 ? in_f64 : arithmetic_for(type), [&]<class Real>(Real) {
      std::array<Room<Real>, 2> rooms;
      action([x = walk.read(operands_.src, rooms[0]), dy = walk.read(operands_.carried, rooms[1])](std::size_t i) {
        return slope_term(x[i], dy[i]);
      });
    });
  }

  void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const override {
    if (is_result(output)) return with_format(sure.type, [&](auto format) { screen_results(format, walk, sure); });
    std::array<Room<double>, 2> rooms;
    if (has_sums()) {
      const auto ends = [bound = sum_bound(Subnormals::kept), dw = sums_.read(walk, rooms)](std::size_t i) {
        return bound.estimate(dw(i)).range();
      };
      return Screen<double>(walk, rule, sure).start_between(ends, Subnormals::kept).finish();
    }
    with_terms(walk, [&](auto term) {
      for_each_lane(walk.size(), [term, to = rooms[0].data()](std::size_t i) { to[i] = term(i).sum; });
    });
    Screen<double>(walk, rule, sure).start_at(rooms[0].data(), ZeroSigns::equal).finish();
  }

  // In the formats' own types, since s64 doesn't fit a double, and PReLU's tensors are often very large.
  template <class Format, class Stored = typename Format::Stored, class Wide = typename Format::Wide>
  void screen_results(Format, Walk& walk, Sure& sure) const {
    std::array<StripBytes, 3> rooms;
    const auto* x = static_cast<const Stored*>(walk.stored(operands_.src, rooms[0]));
    const bool is_forward = operands_.carried.index == operands_.src.index;
    const auto* carried = is_forward ? x : static_cast<const Stored*>(walk.stored(operands_.carried, rooms[1]));
    auto* const low = static_cast<Stored*>(sure.low);
    auto* const high = static_cast<Stored*>(sure.high);
    const auto apply = [&]<class Factor>(const Factor* w) {
      for_each_lane(walk.size(), [=](std::size_t i) {
        const bool is_positive = is_above_zero<Format>(x[i]);
        const Stored value = carried[i];
        const Stored product = Format::narrow(static_cast<Wide>(w[i] * static_cast<Factor>(Format::widen(value))));
        low[i] = is_positive ? value : product;
        if constexpr (std::is_same_v<Format, BF16>) {
          const auto flushed = static_cast<Stored>((product & 0x7f80) == 0 ? product & 0x8000 : product);
          high[i] = is_positive ? value : flushed;
        }
      });
    };
    if constexpr (std::is_integral_v<Wide>) {
      apply(static_cast<const std::uint64_t*>(walk.stored(operands_.weights, rooms[2])));
    } else {
      Room<Wide> room;
      apply(walk.read(operands_.weights, room));
    }
    sure.form = std::is_same_v<Format, BF16> ? Form::either : Form::signed_value;
  }

  PreluOperands operands_;
  SizedSums sums_;
  std::int64_t terms_;  // Of each sum.
};

}  // namespace

std::unique_ptr<Oracle> prelu_oracle(PreluOperands operands) {
  return std::make_unique<PreluOracle>(std::move(operands));
}

}  // namespace benchjit::reference
