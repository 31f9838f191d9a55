// The options and descriptors of --simd.
#pragma once

#include "driver/driver.hpp"

namespace benchjit::driver {

DriverEntry simd_entry();

}  // namespace benchjit::driver
