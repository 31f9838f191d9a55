// The PReLU driver's options and descriptors.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry prelu_entry();

}  // namespace benchjit::driver
