#include "driver/commands/dispatch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/commands/help.hpp"
#include "driver/commands/run.hpp"
#include "driver/commands/subcommands.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/option_set.hpp"
#include "driver/run/host.hpp"

namespace benchjit::driver {
namespace {

ExitStatus show(std::string_view text) {
  print_text(text);
  return ExitStatus::success;
}

bool is_bare_word(std::string_view argument) {
  return !argument.empty() && std::ranges::all_of(argument, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

ExitStatus dispatch(std::span<const std::string> arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}\nbenchjit: no problem was selected; benchjit --help says more\n", usage());
    return ExitStatus::bad_input;
  }
  if (find_named(arguments[0], subcommand_table()) != nullptr) return run_subcommand(arguments);
  const auto has = [&](std::string_view flag) { return std::ranges::find(arguments, flag) != arguments.end(); };
  const auto named_by = [](const std::string& argument) { return driver_named_by(argument, driver_table()); };
  const auto driver = std::ranges::find_if(arguments, named_by);
  if (has("--help") || has("-h") || arguments[0] == "help") {
    return show(driver == arguments.end() ? overall_help() : driver_help(*named_by(*driver)));
  }
  if (has("--version")) return show(fmt::format("benchjit {}\n", tool_version()));
  // No problem of the default driver is a word.
  if (driver == arguments.end() && is_bare_word(arguments[0])) {
    throw std::invalid_argument(fmt::format("unknown command {}{}; a batch file is run with --batch=FILE",
                                            excerpt(arguments[0]),
                                            suggestion(arguments[0], names_of(subcommand_table()))));
  }
  return run_command(arguments);
}

}  // namespace benchjit::driver
