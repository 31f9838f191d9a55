// The drivers of the toolkit.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry pushpop_entry();
DriverEntry simd_entry();
DriverEntry tail_entry();

}  // namespace benchjit::driver
