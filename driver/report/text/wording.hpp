// Phrases that several formats share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model/report.hpp"

namespace benchjit::driver {

// Exact, with NaN as `nan`.
std::string value_text(const Value& value);

// Three digits and a unit: `41.2 us`.
std::string duration_text(double ns);

// `1 problem`, `2 problems`.
std::string counted(std::size_t count, std::string_view noun);

// `10 passed, 1 failed`.
std::string tally_text(const Tally& counts);

// `AMD EPYC, 2 cores`.
std::string host_text(const Host& host);

// The problem without where it ran: `prelu 3x4:1x4 dir=FWD_D sdt=f32:f32 stag=abx:any (name)`.
std::string problem_label(const Result& result);

// Why it failed or was skipped, in one line.
std::string cause_text(const Result& result);

// A line for each violation and for each of the first mismatches.
std::vector<std::string> finding_lines(const Result& result, std::size_t most_mismatches = 10);

// The repro line as a command to paste.
std::string repro_command(const Result& result);

}  // namespace benchjit::driver
