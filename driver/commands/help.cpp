// Help, made from the declarations of options, drivers and subcommands.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/commands/commands.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/common_options.hpp"

namespace benchjit::driver {
namespace {

// A term, then its meaning wrapped in a second column.
std::string help_entry(std::string_view term, std::string_view meaning) {
  constexpr std::size_t indent = 26;
  constexpr std::size_t width = 100;
  std::string text;
  std::string line = fmt::format("  {:<{}}", term, indent - 2);
  for (const std::string_view word : split(meaning, ' ')) {
    if (line.size() + 1 + word.size() > width) text += std::exchange(line, std::string(indent, ' ')) + '\n';
    line.append(1, ' ').append(word);
  }
  return text + line + '\n';
}

std::string options_help(std::string_view title, const std::vector<Option>& options) {
  std::string text = fmt::format("\n{}:\n", title);
  for (const Option& option : options) {
    std::string meaning(option.help);
    if (!option.choices.empty()) meaning += fmt::format(" Values: {}.", fmt::join(option.choices, " "));
    if (!option.default_value.empty()) meaning += fmt::format(" Default: {}.", option.default_value);
    text +=
        help_entry(fmt::format("--{}={}{}", option.name, option.value_name, option.takes_list ? ",..." : ""), meaning);
  }
  return text;
}

std::string common_help() {
  std::string text = "\nInput:\n";
  text += help_entry("--batch=FILE",
                     "Read more arguments from a file: as given, beside the files read so far, or one of benchjit's "
                     "own (smoke, ci, full, nets/...). With -, read standard input.");
  text += help_entry("--reset", "Restore the driver's options and the filters. --option= restores one option.");
  CommonValues values;
  for (const OptionGroup& group : common_options(values, driver_table()))
    text += options_help(group.title, group.options);
  text += "\nFrom benchdnn:\n";
  return text +
         help_entry("accepted, with no effect", fmt::format("--{}", fmt::join(names_of(inert_options()), " --")));
}

std::string examples_help(const std::vector<std::string_view>& examples) {
  return fmt::format("\nExamples:\n  benchjit {}\n", fmt::join(examples, "\n  benchjit "));
}

}  // namespace

std::string usage() {
  return fmt::format("Usage: benchjit [--{} | OPTION | PROBLEM | --batch=FILE]...\n       benchjit {} ...\n",
                     fmt::join(names_of(driver_table()), "|--"), fmt::join(names_of(subcommand_table()), " | "));
}

std::string overall_help() {
  std::string text = "Checks and times x86 JIT kernels.\n\n" + usage();
  text +=
      "\nArguments act in order, and options stick until changed.\n\nDrivers (each has its own --help; the first is "
      "the default):\n";
  std::vector<std::string_view> examples{"--isa=all --batch=smoke"};
  for (const DriverEntry& entry : driver_table()) {
    text += help_entry(fmt::format("--{}", entry.name), entry.summary);
    examples.insert(examples.end(), entry.examples.begin(), entry.examples.begin() + 1);
  }
  text += "\nCommands (each has its own --help):\n";
  for (const Subcommand& command : subcommand_table()) text += help_entry(command.name, command.summary);
  text += help_entry("--version", "Print the version");
  examples.emplace_back("--mode=P --isa=all --json=report.json --batch=nets/arcface");
  return text + common_help() + examples_help(examples) +
         "\nExit status: 0 nothing failed; 1 a problem failed, or this machine couldn't run it; 2 bad input, or "
         "nothing ran.\n";
}

std::string driver_help(const DriverEntry& entry) {
  return fmt::format("{}.\n\nUsage: benchjit --{} [OPTION | PROBLEM | --batch=FILE]...\n\nProblems:\n", entry.summary,
                     entry.name) +
         help_entry("PROBLEM", entry.problem_syntax) + options_help("Options", entry.create()->options()) +
         common_help() + examples_help(entry.examples);
}

}  // namespace benchjit::driver
