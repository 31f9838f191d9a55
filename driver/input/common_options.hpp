// The options that every driver shares.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/values.hpp"
#include "driver/input/pattern.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/names.hpp"
#include "driver/model/report.hpp"

namespace benchjit::driver {

// `automatic` is the summary at a terminal, and benchdnn's lines elsewhere.
enum class Display : std::uint8_t { automatic, summary, lines };

// These hold for the whole run, wherever they stand.
struct RunOptions {
  std::optional<Shard> shard;
  std::string json_path;
  Display display = Display::automatic;
  bool lists_failures = true;
  bool fail_fast = false;
  bool allow_missing = false;
  bool single_process = false;
};

struct CommonValues {
  Settings settings;
  std::vector<int> threads_option;  // The value of --threads, which comes back when --ctx-exe is reset.
  std::string template_option;      // Kept as typed, since `def` and `csv` differ by driver.
  std::optional<Pattern> match;
  std::size_t start = 0;
  std::size_t repeats = 1;
  RunOptions run;
};

// How long an option holds.
enum class Scope : std::uint8_t {
  onwards,
  filter,  // Until `--reset` or, if a batch file set it, until another driver is named.
  whole_run
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
  Scope scope = Scope::onwards;
};

// Their `set` functions refer to `values`.
std::vector<OptionGroup> common_options(CommonValues& values, Drivers drivers);

// benchdnn's options that change nothing here.
std::vector<Option> inert_options();

}  // namespace benchjit::driver
