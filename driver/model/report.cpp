#include "driver/model/report.hpp"

#include <charconv>

namespace benchjit::driver {

void Tally::add(const Result& result) {
  ++tests;
  if (result.status == Status::passed && !result.check.saw_values()) {
    ++unchecked;
  } else if (result.status == Status::passed && result.check.is_relaxed()) {
    ++relaxed;
  }
  if (result.missing) ++missing;
  switch (result.status) {
    case Status::passed: ++passed; break;
    case Status::mistrusted: ++mistrusted; break;
    case Status::failed: ++failed; break;
    case Status::skipped: ++skipped; break;
    case Status::listed: ++listed; break;
  }
}

Tally tally(std::span<const Result> results) {
  Tally counts;
  for (const Result& result : results) counts.add(result);
  return counts;
}

std::vector<const Result*> results_with(Status status, std::span<const Result> results) {
  std::vector<const Result*> found;
  for (const Result& result : results) {
    if (result.status == status) found.push_back(&result);
  }
  return found;
}

std::optional<std::uint64_t> call_count(const Result& result) {
  const std::string_view name = problem_field(result, "name");
  const std::size_t star = name.rfind('*');
  if (star == std::string_view::npos) return std::nullopt;
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(name.data() + star + 1, name.data() + name.size(), count);
  return error == std::errc{} && end == name.data() + name.size() ? std::optional(count) : std::nullopt;
}

std::string_view problem_field(const Result& result, std::string_view key) {
  for (const auto& [name, value] : result.problem) {
    if (name == key) return value;
  }
  return "";
}

}  // namespace benchjit::driver
