// Joins shards and repeated runs into one report.
#pragma once

#include <vector>

#include "driver/model/report.hpp"

namespace benchjit::driver {

// Results with the same id are repeated runs: the worst status stands, timings are pooled, and the parts of a sweep are
// joined. The notes say which shards are missing or were interrupted. Throws std::invalid_argument for runs that can't
// be pooled.
Report merge_reports(std::vector<Report> reports);

// The sentence that says how two hosts differ, or nothing.
std::string host_difference(const Report& a, const Report& b);

}  // namespace benchjit::driver
