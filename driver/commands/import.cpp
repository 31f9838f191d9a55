// benchjit import
#include <fmt/format.h>

#include <stdexcept>

#include "driver/base/line_reader.hpp"
#include "driver/base/text.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/drivers/verbose_log.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::string_view why_no_calls(const VerboseLog& log) {
  if (log.unusable != 0) return "no PReLU call in it is usable";
  if (log.has_verbose_lines) return "it holds no PReLU call";
  if (log.has_zero_bytes) return "it is binary or UTF-16; save it as UTF-8 text";
  return "it holds no line from oneDNN; run the application with ONEDNN_VERBOSE=1 and save its standard output";
}

void write_batch(Output& output, const VerboseLog& log) {
  output.write("# The PReLU calls in a oneDNN log, the costliest first.\n");
  if (log.unusable != 0) output.print("# Left out as unusable: {}.\n", counted(log.unusable, "line"));
  output.write("--prelu\n");
  for (const LoggedProblem& problem : log.problems) {
    output.print("{} # {}, {:.4g} ms{}\n", problem.arguments, counted(problem.calls, "call"), problem.ms,
                 problem.strided ? "; strided in the log, dense here" : "");
  }
}

}  // namespace

ExitStatus perform(const ImportRequest& request) {
  refuse_overwriting(request.log, request.output_path);
  const VerboseLog log = read_verbose_log(*open_input(request.log));
  const std::string file = input_name(request.log);
  for (const UnusableLine& line : log.first_unusable) {
    warn(fmt::format("{}:{}: unusable: {}", file, line.number, line.cause));
  }
  if (log.unusable > log.first_unusable.size()) {
    warn(fmt::format("{}: {} lines in all are unusable", file, log.unusable));
  }
  if (log.problems.empty()) throw std::invalid_argument(fmt::format("{}: {}", file, why_no_calls(log)));
  write_whole(request.output_path, [&](Output& output) { write_batch(output, log); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
