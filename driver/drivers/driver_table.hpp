// Every driver.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

const std::vector<DriverEntry>& driver_table();

}  // namespace benchjit::driver
