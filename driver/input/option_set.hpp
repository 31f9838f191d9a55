// Every option and every driver, with their current values, as tokens change them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// The driver that a token such as `--prelu` names, or null.
const DriverEntry* driver_named_by(std::string_view token, Drivers drivers);

enum class Origin : bool { command_line, batch_file };

class OptionSet {
 public:
  // Everything starts at its default.
  OptionSet(Drivers drivers, const DriverEntry& first);
  OptionSet(const OptionSet&) = delete;
  OptionSet& operator=(const OptionSet&) = delete;

  // Takes a driver's name, `--reset`, `-vN` or `--name=value`. Throws std::invalid_argument.
  void apply(std::string_view token, Origin origin);

  // Passes on the problems of the current driver that the descriptor stands for.
  void expand(std::string_view descriptor, const ProblemSink& sink);
  void leave_file() { filters_are_used_ = true; }

  // Whether the token bears only on the problems after it.
  bool acts_onwards(std::string_view token) const;

  bool takes_list(std::string_view token) const;
  void reset_drivers();

  std::string_view driver_name() const { return table_[current_].name; }
  CommonValues& values() { return values_; }

 private:
  struct DriverState {
    std::unique_ptr<Driver> driver;
    std::vector<Option> options;
  };

  void select(const DriverEntry& entry);
  void reset(Origin origin);
  void reset_filters();
  const Option* find(std::string_view name) const;
  Scope scope_of(std::string_view name) const;
  [[noreturn]] void refuse_unknown(std::string_view name) const;

  Drivers table_;
  CommonValues values_;
  std::vector<OptionGroup> groups_;
  std::vector<DriverState> drivers_;
  std::size_t current_ = 0;
  // A change of driver goes back to these, unless a file has set its filters just before naming the driver.
  std::vector<std::pair<const Option*, std::string>> typed_filters_;
  bool has_filters_from_file_ = false;
  bool filters_are_used_ = false;
};

}  // namespace benchjit::driver
