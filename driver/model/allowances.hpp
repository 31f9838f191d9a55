// How values are judged: by a rule, and by the allowances of --allow, each of which accepts more than the rule does.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace benchjit::driver {

enum class Rule : std::uint8_t { full, loose };

// The source values that a function is meant for.
struct SourceRange {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool holds(double value) const { return low <= value && value <= high; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison.
  auto operator<=>(const SourceRange&) const = default;
};

struct Allowances {
  double abs = 0;  // With `rel`: accepts a finite result within abs + rel * |true value|.
  double rel = 0;
  SourceRange domain{};       // Accepts anything where a source element is outside this range.
  bool rounded_mean = false;  // A layer norm's mean as f32 holds it.
  bool onnx = false;          // ONNX's ways to round to integers and to f8.
  bool signed_zero = false;   // Either sign of a zero.
  bool subnormals = false;    // Anything where an input is subnormal, and subnormal values flushed.
  bool nonfinite = false;     // Anything where an input is NaN or infinite, or the result overflows.
  int ulp = 0;                // Accepts an error of this many ulp of the output's type.

  bool limits_domain() const { return domain != SourceRange{}; }
  bool any() const { return *this != Allowances{}; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison.
  auto operator<=>(const Allowances&) const = default;
};

// The allowances that accept what either of the two does.
Allowances operator|(const Allowances& a, const Allowances& b);

inline constexpr std::array<std::string_view, 9> allowance_names{
    "abs:A", "rel:R", "outside:LO:HI", "rounded-mean", "onnx", "signed-zero", "subnormals", "nonfinite", "ulp:N"};

// `abs:8e-7,signed-zero,ulp:4`, or nothing. Throws std::invalid_argument.
Allowances parse_allowances(std::string_view text);
std::string allowances_text(const Allowances& allowances);

}  // namespace benchjit::driver
