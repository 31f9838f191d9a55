// What a driver module provides: its options, and the problems that they expand to.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/model/chance.hpp"
#include "driver/model/settings.hpp"

namespace benchjit::driver {

class Trial;
struct TrialContext;

// A random value of an option, as it is typed. Empty for its default.
using Draw = std::function<std::string(Chance&)>;

// The one declaration of an option: parsing, defaults, help, completion and `explore` all come from it.
struct Option {
  std::string_view name;             // Without dashes.
  std::string_view value_name{};     // For help: `N`, `SRC:WEI`.
  std::string_view default_value{};  // What `--name=` and `--reset` pass to `set`.
  std::string_view help{};
  std::vector<std::string_view> choices{};       // For help and completion, where the values are a known set.
  std::function<void(std::string_view)> set{};   // Throws std::invalid_argument, saying what would be right.
  std::optional<std::string_view> bare_value{};  // What `--name` alone means, if it may stand so.
  bool takes_list = false;
  Draw draw{};  // Without this, `explore` picks any of the choices, or keeps the default if there are none.
};

// The value that one of a driver's options has in one problem.
struct OptionValue {
  std::string_view option;
  std::string value;
  bool is_default;  // A repro line leaves it out.
};

struct Description {
  std::string_view driver;
  std::vector<OptionValue> options;  // In repro order.
  std::string descriptor;
  std::string name;
  std::vector<std::pair<std::string, std::string>> timing_line_fields{};  // Further keys of --perf-template.
};

// The jobs that a sweep over a function's inputs adds to a problem's usual one. They run side by side.
struct Pieces {
  std::size_t count = 0;
  std::uint64_t work = 0;  // Of each.
};

// One valid, immutable problem.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual Description describe() const = 0;

  // Roughly the bytes that one call touches, the same on every machine. Shards and time limits are based on it.
  virtual std::uint64_t work() const = 0;

  virtual Pieces pieces() const { return {}; }

  // Whether it has any tensor that --cold-cache=wei would make cold.
  virtual bool has_weights() const { return false; }

  // The LIB:SYMBOL that it is checked against, if the user names one.
  virtual std::string reference_function() const { return ""; }

  // The problem's data, reference and kernels.
  virtual std::unique_ptr<Trial> start(TrialContext& context) const = 0;
};

using ProblemSink = std::function<void(std::unique_ptr<const Problem>)>;

// Holds the current values of its own options.
class Driver {
 public:
  virtual ~Driver() = default;

  // Their `set` functions refer to this object. Each is called with its default before the first problem.
  virtual std::vector<Option> options() = 0;

  // Every problem that the descriptor stands for under the current options. Throws std::invalid_argument.
  virtual void expand(std::string_view descriptor, const ProblemSink& sink) const = 0;

  virtual std::string draw_descriptor(Chance& chance) const = 0;

  // Throws std::invalid_argument if the descriptor is bad under any options. `explore` checks this before it draws
  // options for it.
  virtual void validate_descriptor(std::string_view descriptor) const = 0;
};

// A row of the driver table.
struct DriverEntry {
  std::string_view name;
  std::string_view summary;
  std::string_view problem_syntax;
  std::vector<std::string_view> examples;
  std::unique_ptr<Driver> (*create)();
  std::string_view csv_fields = "%dir%,%sdt%,%stag%";  // Its options in benchdnn's --perf-template=csv.
};

// The first is the default.
using Drivers = std::span<const DriverEntry>;

// A problem that was selected to run, with the settings in force where it was read.
struct Job {
  std::shared_ptr<const Problem> problem;
  std::shared_ptr<const Settings> settings;
  std::optional<std::size_t> piece{};  // Which piece of a sweep. None for the problem's usual checks and timing.

  bool is_listing() const { return settings->mode == Mode::list; }
};

}  // namespace benchjit::driver
