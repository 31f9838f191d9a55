// What the program's exit status means.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver/base/text.hpp"
#include "driver/model/backend.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

enum class ExitStatus : std::uint8_t { success = 0, failure = 1, bad_input = 2 };

struct Shortfall {
  bool failed = false;
  bool lost_work = false;  // Some work that was asked for wasn't done. --allow-missing excuses this alone.
  std::string idleness{};  // A complaint that the run, or a backend, ran nothing. Otherwise empty.
};

// If nothing ran, it throws std::invalid_argument with that complaint, unless the status is already a failure.
inline ExitStatus exit_status_for(const Shortfall& shortfall, bool allow_missing) {
  if (shortfall.failed || (shortfall.lost_work && !allow_missing)) return ExitStatus::failure;
  if (!shortfall.idleness.empty()) throw std::invalid_argument(shortfall.idleness);
  return ExitStatus::success;
}

// Notices a run, or a plugin or function in it, that ran nothing at all.
class Idleness {
 public:
  Idleness() = default;

  explicit Idleness(std::span<const Result> results) {
    for (const Result& result : results) add(result);
  }

  void add(const Result& result) {
    const auto [entry, is_new] = by_backend_.try_emplace(result.backend);
    if (is_new) entry->second.first_reason = result.reason;
    entry->second.has_run |= result.status != Status::skipped;
  }

  // A message that says what ran nothing, or else empty.
  std::string complaint() const {
    if (by_backend_.empty()) return "no problem was run";
    if (std::ranges::none_of(by_backend_, [](const auto& entry) { return entry.second.has_run; })) {
      return "every problem was skipped";
    }
    std::vector<std::string> complaints;
    for (const auto& [backend, record] : by_backend_) {
      if (record.has_run || !is_users_backend(backend)) continue;
      complaints.push_back(fmt::format("{} ran nothing: every problem was skipped there, the first for this reason: {}",
                                       backend, record.first_reason));
    }
    return printable(fmt::to_string(fmt::join(complaints, "; ")));
  }

 private:
  struct Record {
    bool has_run = false;
    std::string first_reason;
  };

  std::map<std::string, Record> by_backend_;
};

}  // namespace benchjit::driver
