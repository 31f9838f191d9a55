// The drivers of tensor operations. Each is one file in this folder, but for matmul, which has several.
#pragma once

#include "driver/model/driver.hpp"

namespace benchjit::driver {

DriverEntry prelu_entry();
DriverEntry eltwise_entry();
DriverEntry binary_entry();
DriverEntry reorder_entry();
DriverEntry reduction_entry();
DriverEntry softmax_entry();
DriverEntry lnorm_entry();
DriverEntry matmul_entry();

}  // namespace benchjit::driver
