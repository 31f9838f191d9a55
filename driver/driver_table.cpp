// One row for each driver. The first is the default.
#include "driver/driver.hpp"
#include "driver/prelu/options.hpp"

namespace benchjit::driver {

const std::vector<DriverEntry>& driver_table() {
  static const std::vector<DriverEntry> table{
      prelu_entry(),
  };
  return table;
}

}  // namespace benchjit::driver
