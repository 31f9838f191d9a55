// Every option and every driver, with their current values, as tokens change them.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/perf_template.hpp"

namespace benchjit::driver {

// The driver that a token such as `--prelu` names, or null.
inline const DriverEntry* driver_named_by(std::string_view token, Drivers drivers) {
  return token.starts_with("--") ? find_named(token.substr(2), drivers) : nullptr;
}

enum class Origin : bool { command_line, batch_file };

class OptionSet {
 public:
  // Everything starts at its default.
  OptionSet(Drivers drivers, const DriverEntry& first) : table_(drivers), groups_(common_options(values_, drivers)) {
    groups_.push_back({"", inert_options()});
    for (const OptionGroup& group : groups_) set_defaults(group.options);
    for (const DriverEntry& entry : table_) {
      DriverState& state = drivers_.emplace_back(DriverState{entry.create(), {}});
      state.options = state.driver->options();
    }
    reset_drivers();
    select(first);
  }

  OptionSet(const OptionSet&) = delete;
  OptionSet& operator=(const OptionSet&) = delete;

  // Takes a driver's name, `--reset`, `-vN` or `--name=value`. Throws std::invalid_argument.
  void apply(std::string_view token, Origin origin) {
    if (const DriverEntry* entry = driver_named_by(token, table_)) return select(*entry);
    if (equal_ignoring_case(token, "--reset")) return reset(origin);
    if (token.starts_with("-v") && token.find_first_not_of("0123456789", 2) == std::string_view::npos) {
      return apply(fmt::format("--verbose{}{}", token.size() > 2 ? "=" : "", token.substr(2)), origin);
    }
    const std::string_view name = option_name(token);
    const Option* option = name.data() == token.data() + 2 ? find(name) : nullptr;
    if (option == nullptr) refuse_unknown(name);
    const std::size_t equals = token.find('=');
    if (equals == std::string_view::npos && !option->bare_value) {
      reject("it needs a value, with no space: --{}={}", name, option->value_name);
    }
    const std::string_view value = equals == std::string_view::npos ? *option->bare_value : token.substr(equals + 1);
    option->set(value.empty() ? option->default_value : value);
    if (scope_of(name) != Scope::filter) return;
    if (origin == Origin::command_line) {
      typed_filters_.emplace_back(option, value);
    } else {
      has_filters_from_file_ = true;
      filters_are_used_ = false;
    }
  }

  // Gives `sink` each problem that the descriptor stands for, under the current driver and options.
  void expand(std::string_view descriptor, const ProblemSink& sink) {
    filters_are_used_ = true;
    if (values_.settings.is_timed())
      values_.settings.perf_template = named_template(values_.template_option, table_[current_]);
    drivers_[current_].driver->expand(descriptor, sink);
  }

  void leave_file() { filters_are_used_ = true; }

  // Whether the token affects only the problems after it.
  bool acts_onwards(std::string_view token) const {
    return driver_named_by(token, table_) == nullptr && scope_of(option_name(token)) != Scope::whole_run;
  }

  bool takes_list(std::string_view token) const {
    const Option* option = token.starts_with("--") ? find(option_name(token)) : nullptr;
    return option != nullptr && option->takes_list;
  }

  void reset_drivers() {
    for (const DriverState& state : drivers_) set_defaults(state.options);
  }

  std::string_view driver_name() const { return table_[current_].name; }
  CommonValues& values() { return values_; }
  const CommonValues& values() const { return values_; }

 private:
  static void set_defaults(const std::vector<Option>& options) {
    for (const Option& option : options) option.set(option.default_value);
  }

  static std::string_view option_name(std::string_view token) {
    token.remove_prefix(std::min(token.find_first_not_of('-'), token.size()));
    return token.substr(0, token.find('='));
  }

  struct DriverState {
    std::unique_ptr<Driver> driver;
    std::vector<Option> options;
  };

  void select(const DriverEntry& entry) {
    const auto next = static_cast<std::size_t>(&entry - table_.data());
    if (std::exchange(current_, next) == next || !filters_are_used_ || !std::exchange(has_filters_from_file_, false))
      return;
    reset_filters();
    for (const auto& [option, value] : typed_filters_) option->set(value);
  }

  void reset(Origin origin) {
    set_defaults(drivers_[current_].options);
    reset_filters();
    if (origin == Origin::command_line) typed_filters_.clear();
  }

  void reset_filters() {
    for (const OptionGroup& group : groups_) {
      if (group.scope == Scope::filter) set_defaults(group.options);
    }
  }

  const Option* find(std::string_view name) const {
    if (const Option* option = find_named(name, drivers_[current_].options)) return option;
    for (const OptionGroup& group : groups_) {
      if (const Option* option = find_named(name, group.options)) return option;
    }
    return nullptr;
  }

  Scope scope_of(std::string_view name) const {
    for (const OptionGroup& group : groups_) {
      if (find_named(name, group.options) != nullptr) return group.scope;
    }
    return Scope::onwards;
  }

  [[noreturn]] void refuse_unknown(std::string_view name) const {
    constexpr std::array<std::string_view, 17> benchdnns_other_drivers{
        "bnorm", "brgemm",     "concat", "conv", "deconv", "gnorm",   "graph", "ip",     "lrn",
        "pool",  "resampling", "rnn",    "sdpa", "self",   "shuffle", "sum",   "zeropad"};
    if (contains(benchdnns_other_drivers, lower_case(name))) {
      reject("benchjit lacks benchdnn's {} driver; its drivers are --{}", lower_case(name),
             fmt::join(names_of(table_), ", --"));
    }
    for (std::size_t other = 0; other < drivers_.size(); ++other) {
      if (find(name) != nullptr || find_named(name, drivers_[other].options) == nullptr) continue;
      reject("--{0} has no such option, but --{1} has: put --{1} before it", driver_name(), table_[other].name);
    }
    if (equal_ignoring_case(name, "batch")) reject("write --batch=FILE, with no space");
    std::vector<std::string_view> names = names_of(drivers_[current_].options);
    for (const OptionGroup& group : groups_) std::ranges::copy(names_of(group.options), std::back_inserter(names));
    std::ranges::copy(names_of(table_), std::back_inserter(names));
    names.insert(names.end(), {"batch", "reset", "help", "version"});
    reject("unknown option{}; benchjit --{} --help lists them", suggestion(name, names, "--"), driver_name());
  }

  Drivers table_;
  CommonValues values_;
  std::vector<OptionGroup> groups_;
  std::vector<DriverState> drivers_;
  std::size_t current_ = 0;
  // The filters given on the command line. Changing driver drops a batch file's filters and goes back to these, unless
  // the file has only just set them, with no problem since.
  std::vector<std::pair<const Option*, std::string>> typed_filters_;
  bool has_filters_from_file_ = false;
  bool filters_are_used_ = false;
};

}  // namespace benchjit::driver
