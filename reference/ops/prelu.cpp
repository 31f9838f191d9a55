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
  allowed.truth = product;
  // The native conversion to bf16 makes a product below the smallest normal a zero of its sign. No other type may.
  if (type == Type::bf16 && std::fabs(product) < least_normal_f32) {
    allowed.also_right = Number::rounded(type, std::copysign(0.0, product));
  }
  return allowed;
}

// One term of dw. The size of a product of finite values counts even if it overflows, so that its sum isn't judged.
SizedSum slope_term(double x, double dy) {
  const double term = x > 0 ? 0 : x * dy;
  return {term, choose(std::fabs(x / 2 + dy / 2) < infinity, std::fabs(term), 0)};
}

// The same, but quicker. The product of two floats can't overflow a double.
SizedSum slope_term(float x, float dy) {
  const auto counts = mask_of<std::uint32_t>(!(x > 0));
  const auto or_zero = [counts](float value) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & counts);
  };
  const double term = double{or_zero(x)} * or_zero(dy);
  return {term, size_if_finite(term)};
}

// One result, in the tensors' own format.
template <class Format, class Factor, class Stored = typename Format::Stored>
Stored stored_result(Stored x, Factor w, Stored carried) {
  const Stored product =
      Format::narrow(static_cast<typename Format::Wide>(w * static_cast<Factor>(Format::widen(carried))));
  return Format::widen(x) > 0 ? carried : product;
}

template <class Stored>
auto bits_of(Stored value) {
  using FloatBits = std::conditional_t<sizeof(Stored) == sizeof(float), std::uint32_t, std::uint64_t>;
  return std::bit_cast<std::conditional_t<std::is_integral_v<Stored>, Stored, FloatBits>>(value);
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

  bool is_forward() const { return operands_.carried.index == operands_.src.index; }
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
      // The visit is the quicker way to bring the inputs into the cache, but in place it may overwrite one.
      const bool is_in_place = walk.address_of(operands_.result) == walk.address_of(operands_.carried);
      if (!is_in_place) visit(0, walk);
      with_terms(walk, [&](auto term) { sums_.take(walk, term); });
      if (is_in_place) visit(0, walk);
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

  bool holds_nominal_values(std::size_t output, Walk& walk) const override {
    if (!is_result(output)) return false;
    return with_format(operands_.src.type, [&](auto format) { return holds_results(format, walk); });
  }

  template <class Format, class Stored = typename Format::Stored>
  bool holds_results(Format, Walk& walk) const {
    StripBytes room;
    const auto* got = static_cast<const Stored*>(walk.stored(operands_.result, room));
    using Bits = decltype(bits_of(*got));
    Bits differences = 0;
    with_results<Format>(walk, [&](auto result) {
      differences = vectorised([result, got, size = walk.size()] {
        Bits any = 0;
        for (std::size_t i = 0; i < size; ++i) any |= static_cast<Bits>(bits_of(result(i)) ^ bits_of(got[i]));
        return any;
      });
    });
    return differences == 0;
  }

  // The screen is quicker for f16, since it converts whole arrays.
  static bool holds_results(F16, Walk& /*walk*/) { return false; }

  // Calls `action` with a function from i to the result for the strip's element i. It works in the tensors' own format,
  // since an s64 doesn't fit a double, and since PReLU's tensors are often very large.
  template <class Format, class Action, class Stored = typename Format::Stored, class Wide = typename Format::Wide>
  void with_results(Walk& walk, const Action& action) const {
    std::array<StripBytes, 3> rooms;
    const auto* x = static_cast<const Stored*>(walk.stored(operands_.src, rooms[0]));
    const auto* carried = is_forward() ? x : static_cast<const Stored*>(walk.stored(operands_.carried, rooms[1]));
    const auto with_slopes = [&](const auto* w) {
      action([=](std::size_t i) { return stored_result<Format>(x[i], w[i], carried[i]); });
    };
    if constexpr (std::is_integral_v<Wide>) {
      // Unsigned, so that a product wraps round.
      with_slopes(static_cast<const std::uint64_t*>(walk.stored(operands_.weights, rooms[2])));
    } else {
      Room<Wide> room;
      with_slopes(walk.read(operands_.weights, room));
    }
  }

  template <class Format, class Stored = typename Format::Stored>
  void screen_results(Format, Walk& walk, Sure& sure) const {
    auto* const results = static_cast<Stored*>(sure.low);
    with_results<Format>(
        walk, [&](auto result) { for_each_lane(walk.size(), [=](std::size_t i) { results[i] = result(i); }); });
    sure.form = Form::signed_value;
    if constexpr (std::is_same_v<Format, BF16>) add_flushed_products(walk, sure);
  }

  // Converting f16 is quick only for whole arrays.
  void screen_results(F16, Walk& walk, Sure& sure) const {
    Room<float> room;
    std::array<Room<float>, 2> rooms;
    const float* x = walk.read(operands_.src, room);
    const float* carried = is_forward() ? x : walk.read(operands_.carried, rooms[0]);
    for_each_lane(walk.size(), [=, w = walk.read(operands_.weights, rooms[1]), results = room.data()](std::size_t i) {
      results[i] = stored_result<F32>(x[i], w[i], carried[i]);
    });
    round_all(room.data(), walk.size(), sure.type, sure.low);
    sure.form = Form::signed_value;
  }

  // In bf16 there is a second right result, in which a subnormal product has become a zero.
  void add_flushed_products(Walk& walk, Sure& sure) const {
    using Bits = BF16::Stored;
    StripBytes room;
    for_each_lane(walk.size(), [x = static_cast<const Bits*>(walk.stored(operands_.src, room)),
                                results = static_cast<const Bits*>(sure.low),
                                flushed = static_cast<Bits*>(sure.high)](std::size_t i) {
      constexpr Bits exponent = 0x7f80;
      // The bits of the positive numbers run from 1 to those of infinity.
      const auto is_positive = mask_of<Bits>(static_cast<Bits>(x[i] - 1) < exponent);
      const auto is_normal = mask_of<Bits>((results[i] & exponent) != 0);
      flushed[i] = static_cast<Bits>(results[i] & (is_positive | is_normal | 0x8000));
    });
    sure.form = Form::either;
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
