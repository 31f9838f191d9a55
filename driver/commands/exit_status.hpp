// What the program's exit status means.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace benchjit::driver {

enum class ExitStatus : std::uint8_t { success = 0, failure = 1, bad_input = 2 };

struct Shortfall {
  bool failed = false;
  bool lost_work = false;  // All that --allow-missing excuses.
  std::string idleness{};  // What ran nothing, if anything did.
};

// Throws std::invalid_argument for idleness, unless something worse has happened.
inline ExitStatus exit_status_for(const Shortfall& shortfall, bool allow_missing) {
  if (shortfall.failed || (shortfall.lost_work && !allow_missing)) return ExitStatus::failure;
  if (!shortfall.idleness.empty()) throw std::invalid_argument(shortfall.idleness);
  return ExitStatus::success;
}

}  // namespace benchjit::driver
