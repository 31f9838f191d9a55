#include "math/forms.hpp"

#include <algorithm>

#include "benchjit/emit/tables.hpp"
#include "emit/exponents.hpp"

namespace benchjit::math {

Accuracy accuracy_for(DataType result) {
  if (bytes_of(result) >= 4) return Accuracy::full;
  return is_floating(result) && result != DataType::f16 ? Accuracy::coarse : Accuracy::medium;
}

Group polynomial(Group x, Coefficients coefficients, double factor) {
  const auto coefficient = [&](std::size_t power) { return coefficients[power] * factor; };
  std::size_t power = coefficients.size() - 2;
  if (power == 0) return mul_add(std::move(x), coefficient(1), coefficient(0));
  Group sum = mul_add(x, coefficient(power + 1), coefficient(power));
  while (--power > 0) sum = mul_add(std::move(sum), x, coefficient(power));
  return mul_add(std::move(sum), std::move(x), coefficient(0));
}

bool has_fast_tables(const Group& like) {
  // This asks about the ISA's widest register, not about `like`'s: a loop's tail may use narrower ones, and must give
  // the same results as its body.
  const IsaInfo& isa = like.generator().isa();
  return native_table_entries(isa.isa, isa.vector_bytes) >= 32;
}

Group piecewise_polynomial(const Group& x, Group piece, std::span<const float[32]> coefficients) {
  Group sum = look_up(piece, coefficients.back());
  for (std::size_t power = coefficients.size() - 2; power > 0; --power) {
    sum = mul_add(std::move(sum), x, look_up(piece, coefficients[power]));
  }
  return mul_add(std::move(sum), x, look_up(std::move(piece), coefficients[0]));
}

Group widening_piece(const Group& x, double slope) { return shift_right(mul_add(x, slope, 2).as(DataType::u32), 20); }

Group clamp(Group x, double low, double high) {
  Group raised = max_or_nan(std::move(x), low);
  return min_or_nan(std::move(raised), high);
}

Group with_sign_of(const Group& x, Group magnitude) {
  return map_parts(std::move(magnitude), [&](const Vec& part, std::size_t index) {
    Vec result = result_for(part);
    flip_sign_by(result, part, x.parts()[index]);
    return result;
  });
}

Group times(Group x, double factor) {
  if (std::fabs(factor) > largest_f32) return mul(mul(std::move(x), factor / subnormal_lift), subnormal_lift);
  if (is_subnormal_f32(factor)) return mul(mul(std::move(x), factor * subnormal_lift), 1 / subnormal_lift);
  return factor == 1 ? std::move(x) : mul(std::move(x), factor);
}

// On AVX-512, an estimate and one Newton step take about half as long as a division. Earlier ISAs divide: their
// estimate is too rough for one step, and their narrower division is quicker.
Group reciprocal(Group divisor, Accuracy accuracy, Divisors divisors) {
  if (!has_fine_estimates(divisor)) return div(1, std::move(divisor));
  if (accuracy != Accuracy::full) return reciprocal_estimate(std::move(divisor));
  Group estimate = reciprocal_estimate(divisor);
  // An estimate of zero or infinity makes the correction NaN. `min` and `max` replace that NaN with a number.
  if (divisors == Divisors::any) return mul(max(neg_mul_add(std::move(divisor), estimate, 2), 0.5), estimate);
  Group error = neg_mul_add(std::move(divisor), estimate, 1);
  if (divisors == Divisors::from_one) error = min(std::move(error), 1);
  return mul_add(std::move(error), estimate, estimate);
}

Group quotient(Group dividend, Group divisor, Accuracy accuracy) {
  if (!has_fine_estimates(divisor)) return div(std::move(dividend), std::move(divisor));
  if (accuracy != Accuracy::full) return mul(std::move(dividend), reciprocal_estimate(std::move(divisor)));
  const Group estimate = reciprocal_estimate(divisor);
  Group first = mul(dividend, estimate);
  Group rest = neg_mul_add(std::move(divisor), first, std::move(dividend));
  return mul_add(std::move(rest), estimate, std::move(first));
}

Group mend_where(const std::function<GroupCondition(const Group& x)>& is_rare, const Group& x, Group y,
                 const std::function<Group(const Group& x)>& careful) {
  if_any(x.generator(), is_rare(x), [&] {
    for (std::size_t index = 0; index < x.parts().size(); ++index) {
      const Group part({x.parts()[index]});
      const Group mended = careful(part);
      select(y.parts()[index], is_rare(part)[0], mended.parts()[0], y.parts()[index]);
    }
  });
  return y;
}

std::function<GroupCondition(const Group&)> product_below(double factor, double limit) {
  // The edge is kept finite, so that an infinite x is still beyond it.
  const double edge = std::clamp(limit / factor, -largest_f32, largest_f32);
  return [=](const Group& x) { return compare(factor > 0 ? Comparison::less : Comparison::greater, x, edge); };
}

}  // namespace benchjit::math
