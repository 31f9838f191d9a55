#include "driver/report/text/shortest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace benchjit::driver {
namespace {

struct Precision {
  DataType type;
  int fraction_bits;
  int least_exponent;
};

constexpr std::array<Precision, 5> narrow_precisions{{
    {DataType::f32, 23, -126},
    {DataType::bf16, 7, -126},
    {DataType::f16, 10, -14},
    {DataType::f8_e5m2, 2, -14},
    {DataType::f8_e4m3, 3, -6},
}};

double rounded_to(const Precision& precision, double value) {
  const int last_place = std::max(std::ilogb(value), precision.least_exponent) - precision.fraction_bits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

}  // namespace

double shortest_in(DataType type, double value) {
  const auto* precision = std::ranges::find(narrow_precisions, type, &Precision::type);
  // A small whole number is no longer than its neighbours.
  const bool is_plain = value == std::trunc(value) && std::fabs(value) < 1e5;
  if (precision == narrow_precisions.end() || !std::isfinite(value) || is_plain) return value;
  for (int digits = 1; digits <= 9; ++digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    double candidate = value;
    std::from_chars(text.data(), text.data() + text.size(), candidate);
    if (std::isfinite(candidate) && rounded_to(*precision, candidate) == value) return candidate;
  }
  return value;
}

}  // namespace benchjit::driver
