// Every option and every driver, with their current values, as tokens change them.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// The row of the driver table that a token such as `--prelu` names, or null.
const DriverEntry* driver_named_by(std::string_view token);

class OptionSet {
 public:
  // Everything starts at its default.
  explicit OptionSet(const DriverEntry& first);
  OptionSet(const OptionSet&) = delete;
  OptionSet& operator=(const OptionSet&) = delete;

  // Takes a driver's name, `--reset`, `-vN` or `--name=value`. Throws std::invalid_argument.
  void apply(std::string_view token);

  bool takes_list(std::string_view token) const;
  void reset_drivers();

  std::string_view driver_name() const { return driver_table()[current_].name; }
  const Driver& driver() const { return *drivers_[current_].driver; }
  CommonValues& values() { return values_; }

 private:
  struct DriverState {
    std::unique_ptr<Driver> driver;
    std::vector<Option> options;
  };

  void select(const DriverEntry& entry);
  void reset();
  const Option* find(std::string_view name) const;
  [[noreturn]] void refuse_unknown(std::string_view name) const;

  CommonValues values_;
  std::vector<OptionGroup> groups_;
  std::vector<DriverState> drivers_;
  std::size_t current_ = 0;
};

}  // namespace benchjit::driver
