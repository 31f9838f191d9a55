// The options and descriptors of --pushpop.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry pushpop_entry();

}  // namespace benchjit::driver
