#include "driver/model/report.hpp"

namespace benchjit::driver {

void Tally::add(Status status) {
  ++tests;
  switch (status) {
    case Status::passed: ++passed; break;
    case Status::failed: ++failed; break;
    case Status::skipped: ++skipped; break;
    case Status::listed: ++listed; break;
  }
}

Tally tally(std::span<const Result> results) {
  Tally counts;
  for (const Result& result : results) counts.add(result.status);
  return counts;
}

std::string_view problem_field(const Result& result, std::string_view key) {
  for (const auto& [name, value] : result.problem) {
    if (name == key) return value;
  }
  return "";
}

}  // namespace benchjit::driver
