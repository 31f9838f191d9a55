// One row for each driver. The first is the default.
#include "driver/drivers/modelled/entries.hpp"
#include "driver/drivers/operations/entries.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

const std::vector<DriverEntry>& driver_table() {
  static const std::vector<DriverEntry> table{
      prelu_entry(), eltwise_entry(), binary_entry(),  reorder_entry(), reduction_entry(), softmax_entry(),
      lnorm_entry(), matmul_entry(),  pushpop_entry(), simd_entry(),    tail_entry(),
  };
  return table;
}

}  // namespace benchjit::driver
