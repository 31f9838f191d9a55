// The subcommands and their arguments.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/commands/exit_status.hpp"

namespace CLI {
class App;
}

namespace benchjit::driver {

// Carries out what was parsed.
using Action = std::function<ExitStatus()>;

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> examples;
  Action (*declare)(CLI::App&);
  bool takes_run_arguments = false;  // Whatever it doesn't declare.
};

const std::vector<Subcommand>& subcommand_table();

// A subcommand's options, with `=` after those that need a value.
struct Flag {
  std::string spelling;
  std::vector<std::string> choices;
};

std::vector<Flag> flags_of(const Subcommand& command);

// The first argument is a subcommand's name.
ExitStatus run_subcommand(std::span<const std::string> arguments);

}  // namespace benchjit::driver
