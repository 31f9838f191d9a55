// Reads saved reports.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/report.hpp"

namespace benchjit::driver {

// `-` is standard input. Throws std::invalid_argument, saying whether the file is damaged, newer, or no report.
Report read_report(const std::string& path);

// Side by side.
std::vector<Report> read_reports(std::span<const std::string> paths);

}  // namespace benchjit::driver
