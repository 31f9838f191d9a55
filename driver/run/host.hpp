// Describes this machine and this program for a report.
#pragma once

#include <string_view>

#include "driver/model/report.hpp"

namespace benchjit::driver {

std::string_view tool_version();
// With the version, the host and the time.
ReportHeader header_for_now();

}  // namespace benchjit::driver
