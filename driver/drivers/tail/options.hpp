// The options and descriptors of --tail.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry tail_entry();

}  // namespace benchjit::driver
