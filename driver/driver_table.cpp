// One row for each driver. The first is the default.
#include "driver/driver.hpp"
#include "driver/prelu/options.hpp"
#include "driver/pushpop/options.hpp"
#include "driver/simd/options.hpp"
#include "driver/tail/options.hpp"

namespace benchjit::driver {

const std::vector<DriverEntry>& driver_table() {
  static const std::vector<DriverEntry> table{
      prelu_entry(),
      pushpop_entry(),
      simd_entry(),
      tail_entry(),
  };
  return table;
}

}  // namespace benchjit::driver
