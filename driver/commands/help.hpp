// Help, made from the declarations of options, drivers and subcommands.
#pragma once

#include <string>

#include "driver/model/driver.hpp"

namespace benchjit::driver {

std::string usage();
std::string overall_help();
std::string driver_help(const DriverEntry& entry);

}  // namespace benchjit::driver
