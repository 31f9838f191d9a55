// The commands, and the arguments that they take.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/commands/exit_status.hpp"
#include "driver/input/selection.hpp"
#include "driver/model/driver.hpp"

namespace CLI {
class App;
}

namespace benchjit::driver {

// Runs the problems that the arguments name, and reports them. After SIGINT, SIGTERM or SIGHUP it finishes the report
// and then ends the process by that signal.
ExitStatus run_command(std::span<const std::string> arguments);

// A subcommand's arguments. Those that it doesn't declare keep their defaults. A path of `-` is a standard stream.
struct Request {
  std::vector<std::string> words;  // The whole command line, as it was typed.
  std::vector<std::string> reports;
  std::string log;
  std::string old_side;
  std::string new_side;
  std::vector<std::string> run_arguments;
  std::string baseline;
  std::string budget;
  std::string count;
  std::string batch_path;
  std::string threshold = "5%";
  std::string verdict_format = "text";
  std::string report_format;
  std::string json_path;
  std::string output_path = "-";
  bool allow_missing = false;
};

ExitStatus info_command(const Request& request);
ExitStatus explore_command(const Request& request);
ExitStatus ab_command(const Request& request);
ExitStatus compare_command(const Request& request);
ExitStatus merge_command(const Request& request);
ExitStatus report_command(const Request& request);
ExitStatus import_command(const Request& request);
ExitStatus completion_command(const Request& request);

// Help is made from the declarations of options, drivers and subcommands.
std::string usage();
std::string overall_help();
std::string driver_help(const DriverEntry& entry);

// Throws std::invalid_argument if they are one file.
void refuse_overwriting(const std::string& input, const std::string& output);

// The same for any file that the plan reads.
void refuse_replacing_inputs(const RunPlan& plan, const std::string& output);

// Throws std::invalid_argument if the report would replace an input, or if an output that a batch file names would
// replace a file that isn't known to be benchjit's. A batch file may be a stranger's.
void refuse_destroying_files(const RunPlan& plan);

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> examples;
  void (*declare)(CLI::App&, Request&);
  ExitStatus (*perform)(const Request&);
  bool takes_run_arguments = false;  // Whether the arguments that it doesn't declare go to `run_arguments`.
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
