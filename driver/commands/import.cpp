// benchjit import
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "driver/base/line_reader.hpp"
#include "driver/base/output.hpp"
#include "driver/base/text.hpp"
#include "driver/commands/commands.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/drivers/import/verbose_log.hpp"

namespace benchjit::driver {
namespace {

std::string other_logs_text(const VerboseLog& log) {
  return fmt::format("{} lines, which are another kind of log", fmt::join(log.other_logs, " and "));
}

std::string why_no_calls(const VerboseLog& log) {
  if (log.unusable != 0) return "no call of our drivers in it is usable";
  if (log.has_verbose_lines) return "it holds no call of our drivers on a CPU";
  if (log.has_zero_bytes) return "it is binary or UTF-16; save it as UTF-8 text";
  return fmt::format("it holds {}; run the application with ONEDNN_VERBOSE=1 and save its standard output",
                     log.other_logs.empty() ? "no line from oneDNN" : "only " + other_logs_text(log));
}

// What was imported and what wasn't, each with its share of the logged time.
std::vector<std::string> account_of(const VerboseLog& log) {
  CallTotal imported;
  for (const LoggedProblem& problem : log.problems) imported.add(problem.total);
  CallTotal all = imported;
  for (const auto& entry : log.left_out) all.add(entry.second);
  const auto text_of = [&](const CallTotal& total) {
    return fmt::format("{}, {:.1f}% of the time", counted(total.calls, "call"),
                       all.ms > 0 ? 100 * total.ms / all.ms : 0);
  };
  std::vector<std::string> lines{
      fmt::format("imported {}: {}", counted(log.problems.size(), "problem"), text_of(imported))};
  std::vector<std::pair<std::string, CallTotal>> kinds(log.left_out.begin(), log.left_out.end());
  std::ranges::stable_sort(kinds, std::greater<>(), [](const auto& kind) { return kind.second.ms; });
  for (const auto& [kind, total] : kinds) lines.push_back(fmt::format("left out {}: {}", kind, text_of(total)));
  if (!log.other_logs.empty()) lines.push_back("left out " + other_logs_text(log));
  return lines;
}

void write_batch(Output& output, const VerboseLog& log, std::span<const std::string> account) {
  output.write("# The calls in a oneDNN log, the costliest first.\n");
  for (const std::string& line : account) output.print("# {}\n", line);
  for (const auto& [arguments, total] : log.problems) {
    output.print("{} # {}, {:.4g} ms\n", arguments, counted(total.calls, "call"), total.ms);
  }
}

}  // namespace

ExitStatus import_command(const Request& request) {
  refuse_overwriting(request.log, request.output_path);
  const VerboseLog log = read_verbose_log(*open_input(request.log), driver_table());
  const std::string file = input_name(request.log);
  for (const UnusableLine& line : log.first_unusable) {
    warn(fmt::format("{}:{}: unusable: {}", file, line.number, line.cause));
  }
  if (log.unusable > log.first_unusable.size()) {
    warn(fmt::format("{}: {} lines in all are unusable", file, log.unusable));
  }
  const std::vector<std::string> account = account_of(log);
  if (log.has_verbose_lines) {
    for (const std::string& line : account) fmt::print(stderr, "benchjit: {}\n", line);
  }
  if (log.problems.empty()) reject("{}: {}", file, why_no_calls(log));
  write_whole(request.output_path, [&](Output& output) { write_batch(output, log, account); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
