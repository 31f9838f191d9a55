// How values are judged: by a rule, and with what an author allows by name beyond it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace benchjit::driver {

enum class Rule : std::uint8_t { full, loose };

struct Allowances {
  bool signed_zero = false;  // Either sign of a zero.
  bool subnormals = false;   // Subnormal inputs read as zero, and subnormal results flushed.
  bool nonfinite = false;    // Anything where an input is NaN or infinite, or the result overflows.
  int ulp = 0;               // Units in the last place of the output's type, where the rule is tighter.

  bool any() const { return *this != Allowances{}; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison.
  auto operator<=>(const Allowances&) const = default;
};

// What either lets through.
Allowances operator|(const Allowances& a, const Allowances& b);

inline constexpr std::array<std::string_view, 4> allowance_names{"signed-zero", "subnormals", "nonfinite", "ulp:N"};

// `signed-zero,ulp:4`, or nothing. Throws std::invalid_argument.
Allowances parse_allowances(std::string_view text);
std::string allowances_text(const Allowances& allowances);

}  // namespace benchjit::driver
