// The options and descriptors of --simd.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry simd_entry();

}  // namespace benchjit::driver
