// How values are judged: by a rule, and with what an author allows by name beyond it.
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
  double abs = 0;  // With `rel`: a finite result within abs + rel * |true value|, where the rule is tighter.
  double rel = 0;
  SourceRange domain{};       // Unless it is unlimited, anything where a source element is outside it.
  bool rounded_mean = false;  // A layer norm's mean as f32 holds it.
  bool onnx = false;          // ONNX's ways to round to integers and to f8.
  bool signed_zero = false;   // Either sign of a zero.
  bool subnormals = false;    // Anything where an input is subnormal, and subnormal values flushed.
  bool nonfinite = false;     // Anything where an input is NaN or infinite, or the result overflows.
  int ulp = 0;                // Units in the last place of the output's type, where the rule is tighter.

  bool limits_domain() const { return domain != SourceRange{}; }
  bool any() const { return *this != Allowances{}; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison.
  auto operator<=>(const Allowances&) const = default;
};

// What either lets through.
Allowances operator|(const Allowances& a, const Allowances& b);

inline constexpr std::array<std::string_view, 9> allowance_names{
    "abs:A", "rel:R", "outside:LO:HI", "rounded-mean", "onnx", "signed-zero", "subnormals", "nonfinite", "ulp:N"};

// `abs:8e-7,signed-zero,ulp:4`, or nothing. Throws std::invalid_argument.
Allowances parse_allowances(std::string_view text);
std::string allowances_text(const Allowances& allowances);

}  // namespace benchjit::driver
