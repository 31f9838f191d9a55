// How thoroughly a kernel's values were checked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "driver/model/allowances.hpp"

namespace benchjit::driver {

// Which steps ran.
enum class Steps : std::uint8_t {
  all,
  after_timing,  // The kernel was checked only once it had been timed.
  executed,      // It only ran.
  initialized    // It was only created.
};

struct Check {
  Rule rule = Rule::full;
  Allowances allowances{};
  Steps steps = Steps::all;

  bool is_relaxed() const { return *this != Check{}; }
  bool saw_values() const { return steps == Steps::all || steps == Steps::after_timing; }

  bool operator==(const Check&) const = default;
};

Check weaker_of(const Check& a, const Check& b);

// How it differs from the full check, as a report spells it: `loose`, `signed-zero,ulp:4`, `executed`, or nothing.
std::string check_text(const Check& check);
Check parse_check(std::string_view text);  // Throws std::invalid_argument.

}  // namespace benchjit::driver
