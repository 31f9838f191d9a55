#include "driver/commands/subcommands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "driver/base/values.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/formats/formats.hpp"

namespace benchjit::driver {
namespace {

template <class Request, void (*declare)(CLI::App&, Request&)>
Action declare_request(CLI::App& app) {
  const auto request = std::make_shared<Request>();
  declare(app, *request);
  return [request, &app] {
    if constexpr (requires { request->arguments; }) request->arguments = app.remaining();
    return perform(*request);
  };
}

void add_json_flag(CLI::App& app, std::string& path) {
  app.add_flag("--json{-}", path, "Write JSON to --json=FILE; alone or with -, to standard output");
}

void add_output_option(CLI::App& app, std::string& path) {
  app.add_option("-o,--output", path, "The file to write; standard output by default")->type_name("FILE");
}

void add_allow_missing_flag(CLI::App& app, bool& allowed) {
  app.add_flag("--allow-missing", allowed, "Only warn of work that was asked for and not done");
}

// A type name of the form a|b|c lists the choices, for completion too.
void add_verdict_options(CLI::App& app, VerdictOptions& options) {
  app.add_option("--threshold", options.threshold, "The least change that counts")
      ->type_name("PERCENT")
      ->capture_default_str();
  app.add_option("--format", options.format, "Markdown suits a CI step's summary")->type_name("text|markdown");
  add_json_flag(app, options.json_path);
  add_allow_missing_flag(app, options.allow_missing);
}

void declare_info(CLI::App& app, InfoRequest& request) { add_json_flag(app, request.json_path); }

void declare_compare(CLI::App& app, CompareRequest& request) {
  app.add_option("reports", request.reports, "OLD.json NEW.json, or one report with --baseline")
      ->type_name("FILE")
      ->required();
  app.add_option("--baseline", request.baseline,
                 "isa=NAME, backend=NAME, threads=N or an option such as sdt=f32: ratios within one report")
      ->type_name("KEY=VALUE");
  add_verdict_options(app, request.verdicts);
}

void declare_ab(CLI::App& app, AbRequest& request) {
  app.add_option("old", request.old_side, "A backend, or the path of a benchjit program")
      ->type_name("SIDE")
      ->required();
  app.add_option("new", request.new_side, "The same kind. Options and problems follow, as for a run")
      ->type_name("SIDE")
      ->required();
  app.add_option("--budget", request.budget, "When timing stops, once each problem has had enough for a verdict")
      ->type_name("SECONDS")
      ->capture_default_str();
  add_verdict_options(app, request.verdicts);
}

void declare_merge(CLI::App& app, MergeRequest& request) {
  app.add_option("reports", request.reports, "Shards, repeated runs, or both")->type_name("FILE")->required();
  add_allow_missing_flag(app, request.allow_missing);
  add_output_option(app, request.output_path);
}

void declare_convert(CLI::App& app, ConvertRequest& request) {
  app.add_option("reports", request.reports, "One; for html, several give trends, the oldest first")
      ->type_name("FILE")
      ->required();
  app.add_option("--format", request.format, "By default, what the output's name ends in")
      ->type_name(fmt::format("{}", fmt::join(names_of(format_table), "|")));
  add_output_option(app, request.output_path);
}

void declare_import(CLI::App& app, ImportRequest& request) {
  app.add_option("log", request.log, "The output of a run with ONEDNN_VERBOSE=1, or - for standard input")
      ->type_name("FILE")
      ->required();
  add_output_option(app, request.output_path);
}

void declare_completion(CLI::App& app, CompletionRequest& request) { add_output_option(app, request.output_path); }

[[noreturn]] void refuse_argument(const Subcommand& command, std::string_view argument) {
  const std::vector<Flag> flags = flags_of(command);
  std::vector<std::string_view> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.push_back(split(flag.spelling, '=').front());
  throw std::invalid_argument(fmt::format("{0} doesn't take {1}{2}; benchjit {0} --help says what it does",
                                          command.name, excerpt(argument),
                                          suggestion(split(argument, '=').front(), names)));
}

}  // namespace

const std::vector<Subcommand>& subcommand_table() {
  static const std::vector<Subcommand> table{
      {"info",
       "Show the CPU, its ISAs, registers and lanes, and the backends found",
       {"", "--json=-"},
       declare_request<InfoRequest, declare_info>},
      {"ab",
       "Check and time two backends, or two benchjit programs, until it is clear which is faster",
       {"./old.so ./new.so --batch=nets/mtcnn",
        "old/bin/benchjit new/bin/benchjit --budget=120 --isa=all --batch=nets/arcface"},
       declare_request<AbRequest, declare_ab>,
       true},
      {"compare",
       "Say what is faster, slower or newly failing; exit 1 on a regression",
       {"old.json new.json --threshold=3%", "report.json --baseline=isa=sse41"},
       declare_request<CompareRequest, declare_compare>},
      {"merge",
       "Join shards, or repeated runs, into one report; exit 1 if any result failed",
       {"shard-*.json -o report.json"},
       declare_request<MergeRequest, declare_merge>},
      {"report",
       "Turn a report into HTML, Markdown, JUnit, CSV or Google Benchmark's JSON",
       {"report.json --format=junit -o junit.xml", "monday.json tuesday.json -o trend.html"},
       declare_request<ConvertRequest, declare_convert>},
      {"import",
       "Turn the calls in an ONEDNN_VERBOSE log into a batch file",
       {"model.log -o model.batch"},
       declare_request<ImportRequest, declare_import>},
      {"completion",
       "Print the script for Bash completion",
       {"-o ~/.local/share/bash-completion/completions/benchjit"},
       declare_request<CompletionRequest, declare_completion>},
  };
  return table;
}

std::vector<Flag> flags_of(const Subcommand& command) {
  CLI::App app;
  command.declare(app);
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
  const Action action = command.declare(app);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    print_text(fmt::format("{}\n\n{}\n", trimmed(app.help()), examples));
    return ExitStatus::success;
  } catch (const CLI::ParseError& error) {
    if (app.remaining_size() == 0 || command.takes_run_arguments) {
      throw std::invalid_argument(fmt::format("{}: {}\n{}", command.name, printable(error.what()), examples));
    }
  }
  if (app.remaining_size() != 0 && !command.takes_run_arguments) refuse_argument(command, app.remaining().front());
  return action();
}

}  // namespace benchjit::driver
