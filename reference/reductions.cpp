#include "reference/reductions.hpp"

namespace benchjit::reference {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

std::uint64_t all_bits(Type type) { return ~std::uint64_t{0} >> (64 - 8 * bytes_of(type)); }

Reduction wrapped_sum(Type type, const void* elements, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += Number::load(type, elements, i).bits;
  return {{type, sum & all_bits(type)}};
}

Reduction integer_maximum(Type type, const void* elements, std::size_t count) {
  const bool is_signed = type == Type::s32 || type == Type::s64;
  // Added to a signed number, half the range makes its bits count up from the lowest value.
  const std::uint64_t bias = is_signed ? all_bits(type) / 2 + 1 : 0;
  std::uint64_t rank = 0;
  for (std::size_t i = 0; i < count; ++i) rank = std::max(rank, Number::load(type, elements, i).bits ^ bias);
  return {{type, rank ^ bias}};
}

}  // namespace

bool Reduction::accepts(const Number& result) const {
  if (!is_floating(value.type)) return result.bits == value.bits;
  return slack == unbounded || result.value() == value.value() || std::fabs(result.value() - value.value()) <= slack;
}

Reduction sum_of(Type type, const void* elements, std::size_t count, Type result) {
  if (!is_floating(result)) return wrapped_sum(type, elements, count);
  long double sum = 0;
  double magnitude = 0;
  bool whole = true;
  for (std::size_t i = 0; i < count; ++i) {
    const double term = Number::load(type, elements, i).value();
    sum += term;
    magnitude += std::fabs(term);
    whole = whole && term == std::trunc(term);
  }
  const Number value = Number::rounded(result, static_cast<double>(sum));
  const double unit = result == Type::f64 ? 0x1p-53 : 0x1p-24;
  if (whole && magnitude * unit <= 1) return {value};
  if (!std::isfinite(Number::rounded(result, 2 * magnitude).value())) return {value, unbounded};
  return {value, 2 * static_cast<double>(count) * unit * magnitude};
}

Reduction maximum_of(Type type, const void* elements, std::size_t count, Type result) {
  if (!is_floating(result)) return integer_maximum(type, elements, count);
  double maximum = -unbounded;
  bool any_nan = false;
  for (std::size_t i = 0; i < count; ++i) {
    const double element = Number::load(type, elements, i).value();
    maximum = std::max(maximum, element);
    any_nan = any_nan || std::isnan(element);
  }
  return {Number::rounded(result, maximum), any_nan ? unbounded : 0};
}

}  // namespace benchjit::reference
