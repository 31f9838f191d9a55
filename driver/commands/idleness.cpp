#include "driver/commands/idleness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "driver/base/text.hpp"
#include "driver/model/backend.hpp"

namespace benchjit::driver {

Idleness::Idleness(std::span<const Result> results) {
  for (const Result& result : results) add(result);
}

void Idleness::add(const Result& result) {
  const auto [entry, is_new] = by_backend_.try_emplace(result.backend);
  if (is_new) entry->second.first_reason = result.reason;
  entry->second.has_run |= result.status != Status::skipped;
}

std::string Idleness::complaint() const {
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

}  // namespace benchjit::driver
