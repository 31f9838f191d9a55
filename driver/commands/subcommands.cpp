// The subcommands and their arguments.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "driver/base/output.hpp"
#include "driver/base/values.hpp"
#include "driver/commands/commands.hpp"
#include "driver/report/formats/formats.hpp"

namespace benchjit::driver {
namespace {

void add_json_flag(CLI::App& app, Request& request) {
  app.add_flag("--json{-}", request.json_path, "Write JSON to --json=FILE; alone or with -, to standard output");
}

void add_output_option(CLI::App& app, Request& request) {
  app.add_option("-o,--output", request.output_path, "The file to write; standard output by default")
      ->type_name("FILE");
}

void add_allow_missing_flag(CLI::App& app, Request& request) {
  app.add_flag("--allow-missing", request.allow_missing, "Only warn of work that was asked for and not done");
}

// A type name of the form a|b|c lists the choices, for completion too.
void add_verdict_options(CLI::App& app, Request& request) {
  app.add_option("--threshold", request.threshold, "The least change that counts")
      ->type_name("PERCENT")
      ->capture_default_str();
  app.add_option("--format", request.verdict_format, "Markdown suits a CI step's summary")->type_name("text|markdown");
  add_json_flag(app, request);
  add_allow_missing_flag(app, request);
}

void declare_compare(CLI::App& app, Request& request) {
  app.add_option("reports", request.reports, "OLD.json NEW.json, or one report with --baseline")
      ->type_name("FILE")
      ->required();
  app.add_option("--baseline", request.baseline,
                 "isa=NAME, backend=NAME, threads=N or an option such as sdt=f32: ratios within one report")
      ->type_name("KEY=VALUE");
  add_verdict_options(app, request);
}

void declare_ab(CLI::App& app, Request& request) {
  app.add_option("old", request.old_side, "A backend, or the path of a benchjit program")
      ->type_name("SIDE")
      ->required();
  app.add_option("new", request.new_side, "The same kind. Options and problems follow, as for a run")
      ->type_name("SIDE")
      ->required();
  app.add_option("--budget", request.budget, "When timing stops, once each problem has had enough for a verdict")
      ->type_name("SECONDS")
      ->default_val("60");
  add_verdict_options(app, request);
}

void declare_explore(CLI::App& app, Request& request) {
  app.footer(
      "A driver and options follow, as for a run, and those that are given stay fixed. --json=FILE writes a report, "
      "and\n"
      "--fail-fast stops at the first failure. One problem may be given too: all others then have its form.");
  app.add_option("--budget", request.budget, "How long to draw problems; shrinking comes after that")
      ->type_name("SECONDS")
      ->default_val("10");
  app.add_option("--count", request.count, "Stop sooner, once this many problems have run")->type_name("N");
  app.add_option("-o,--output", request.batch_path, "Write what it finds as a batch file")->type_name("FILE");
}

void declare_merge(CLI::App& app, Request& request) {
  app.add_option("reports", request.reports, "Shards, repeated runs, or both")->type_name("FILE")->required();
  add_allow_missing_flag(app, request);
  add_output_option(app, request);
}

void declare_report(CLI::App& app, Request& request) {
  app.add_option("reports", request.reports, "One; for html, several give trends, the oldest first")
      ->type_name("FILE")
      ->required();
  app.add_option("--format", request.report_format, "By default, what the output's name ends in")
      ->type_name(fmt::format("{}", fmt::join(names_of(format_table), "|")));
  add_output_option(app, request);
}

void declare_import(CLI::App& app, Request& request) {
  app.add_option("log", request.log, "The output of a run with ONEDNN_VERBOSE=1, or - for standard input")
      ->type_name("FILE")
      ->required();
  add_output_option(app, request);
}

[[noreturn]] void refuse_argument(const Subcommand& command, std::string_view argument) {
  const std::vector<Flag> flags = flags_of(command);
  const auto names = each_of(flags, [](const Flag& flag) { return split(flag.spelling, '=').front(); });
  reject("{0} doesn't take {1}{2}; benchjit {0} --help says what it does", command.name, excerpt(argument),
         suggestion(split(argument, '=').front(), names));
}

}  // namespace

const std::vector<Subcommand>& subcommand_table() {
  static const std::vector<Subcommand> table{
      {"info",
       "Show the CPU, its ISAs, registers and lanes, and the backends found",
       {"", "--json=-"},
       add_json_flag,
       info_command},
      {"explore",
       "Draw random problems, check each, and shrink those that fail; with --mode=F, find the slowest",
       {"--backend=./mine.so -o failures.batch", "--softmax --backend='./k.so:softmax(dst,src,cols)' --budget=60",
        "--mode=F --backend=jit,onednn --threads=1"},
       declare_explore,
       explore_command,
       true},
      {"ab",
       "Check and time two backends, or two benchjit programs, until it is clear which is faster",
       {"./old.so ./new.so --batch=nets/mtcnn",
        "old/bin/benchjit new/bin/benchjit --budget=120 --isa=all --batch=nets/arcface"},
       declare_ab,
       ab_command,
       true},
      {"compare",
       "Say what is faster, slower or newly failing; exit 1 on a regression",
       {"old.json new.json --threshold=3%", "report.json --baseline=isa=sse41"},
       declare_compare,
       compare_command},
      {"merge",
       "Join shards, or repeated runs, into one report; exit 1 if any result failed",
       {"shard-*.json -o report.json"},
       declare_merge,
       merge_command},
      {"report",
       "Turn a report into HTML, Markdown, JUnit, CSV or Google Benchmark's JSON",
       {"report.json --format=junit -o junit.xml", "monday.json tuesday.json -o trend.html"},
       declare_report,
       report_command},
      {"import",
       "Turn the calls in an ONEDNN_VERBOSE log into a batch file",
       {"model.log -o model.batch"},
       declare_import,
       import_command},
      {"completion",
       "Print the script for Bash completion",
       {"-o ~/.local/share/bash-completion/completions/benchjit"},
       add_output_option,
       completion_command},
  };
  return table;
}

std::vector<Flag> flags_of(const Subcommand& command) {
  CLI::App app;
  Request unused;
  command.declare(app, unused);
  std::vector<Flag> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_lnames().empty()) continue;
    Flag& flag =
        flags.emplace_back(Flag{"--" + option->get_lnames().front() + (option->get_expected_min() > 0 ? "=" : ""), {}});
    const std::string type = option->get_type_name();
    if (const auto choices = split(type, '|'); choices.size() > 1) flag.choices = {choices.begin(), choices.end()};
  }
  return flags;
}

ExitStatus run_subcommand(std::span<const std::string> arguments) {
  const Subcommand& command = parse_named("command", arguments[0], subcommand_table());
  CLI::App app(std::string(command.summary), fmt::format("benchjit {}", command.name));
  std::string examples = "Examples:";
  for (const std::string_view example : command.examples) examples += fmt::format("\n  {} {}", app.get_name(), example);
  app.allow_extras();
  Request request;
  command.declare(app, request);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    print_text(fmt::format("{}\n\n{}\n", trimmed(app.help()), examples));
    return ExitStatus::success;
  } catch (const CLI::ParseError& error) {
    if (app.remaining_size() == 0 || command.takes_run_arguments) {
      reject("{}: {}\n{}", command.name, printable(error.what()), examples);
    }
  }
  if (app.remaining_size() != 0 && !command.takes_run_arguments) refuse_argument(command, app.remaining().front());
  request.words.assign(arguments.begin(), arguments.end());
  request.run_arguments = app.remaining();
  return command.perform(request);
}

}  // namespace benchjit::driver
