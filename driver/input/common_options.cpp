#include "driver/input/common_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "driver/base/isa_names.hpp"
#include "driver/base/limits.hpp"
#include "driver/base/vectors.hpp"
#include "driver/model/perf_template.hpp"

namespace benchjit::driver {
namespace {

using Text = std::string_view;

Mode parse_mode(Text text) {
  if (equal_ignoring_case(text, "CP") || equal_ignoring_case(text, "PC")) return Mode::perf;
  const auto* row = find_named(text, mode_names);
  if (row == nullptr) {
    refuse_value("the mode", text, "C (check), P (time), F (time briefly), L (list), I (generate) or R (run)");
  }
  return row->value;
}

void set_isas(Text text, Settings& settings) {
  settings.isas.clear();
  settings.named_isas.clear();
  for (const Text item : split_list(text)) {
    for (const Isa isa : parse_isas(item)) add_once(settings.isas, isa);
    if (const IsaInfo* named = find_named(item, isa_table)) add_once(settings.named_isas, named->isa);
  }
}

std::vector<int> parse_threads(Text text) {
  std::vector<int> counts;
  if (equal_ignoring_case(text, "auto")) return counts;
  for (const Text item : split_list(text)) add_once(counts, parse_integer("a thread count", item, 1, limits::threads));
  return counts;
}

std::vector<int> parse_context(Text text) {
  const std::vector<Text> parts = split(text, ':');
  const auto is_auto = [](Text part) { return equal_ignoring_case(part, "auto"); };
  if (parts.size() > 3 || !std::all_of(parts.begin() + 1, parts.end(), is_auto)) {
    refuse_value("the context", text, "N, N:auto:auto or auto: core types and threads per core can't be chosen");
  }
  return parse_threads(parts[0]);
}

ImplFilter parse_impl_filter(Text text, bool keeps) {
  if (text.empty()) return {};
  return {each_of(split_list(text), [](Text item) { return std::string(item); }), keeps};
}

std::optional<Shard> parse_shard(Text text) {
  if (text.empty()) return std::nullopt;
  const std::vector<Text> parts = split(text, '/');
  if (parts.size() != 2) refuse_value("the shard", text, "I/N, as in 1/4");
  const int count = parse_integer("the number of shards", parts[1], 1, limits::shards);
  return Shard{parse_integer("the shard's number", parts[0], 1, count), count};
}

// A value outside the range is clamped to it, as in benchdnn.
std::optional<double> parse_budget(Text text) {
  if (text.empty()) return std::nullopt;
  const double asked = parse_real("the time in ms", text, 1, 1e9);
  const double budget = std::clamp(asked, 10.0, 60'000.0);
  if (budget != asked) warn(fmt::format("--max-ms-per-prb runs from 10 to 60000, so {} is taken as {}", asked, budget));
  return budget;
}

std::optional<std::int64_t> parse_calls(Text text) {
  const auto calls = parse_integer<std::int64_t>("the number of calls", text, 0, 1'000'000'000);
  return calls == 0 ? std::nullopt : std::optional(calls);
}

std::string parse_prefix(Text text, int access_mode) {
  const std::filesystem::path folder = std::filesystem::path(text).parent_path() / ".";
  if (!text.empty() && access(folder.c_str(), access_mode) != 0) {
    reject("can't use the folder {}: {}", excerpt(folder.parent_path().native()), std::strerror(errno));
  }
  return std::string(text);
}

constexpr std::array<Choice<bool>, 6> reference_check_names{{
    {"false", false},
    {"true", true},
    {"cpu", true},
    {"gpu", false},
    {"0", false},
    {"1", true},
}};

constexpr std::array<Choice<Display>, 3> display_names{{
    {"auto", Display::automatic},
    {"summary", Display::summary},
    {"lines", Display::lines},
}};

struct OptionList {
  Option& add(Text name, Text value_name, Text default_value, Text help, std::function<void(Text)> set) {
    return options.emplace_back(Option{name, value_name, default_value, help, {}, std::move(set)});
  }

  Option& add_list(Text name, Text value_name, Text default_value, Text help, std::function<void(Text)> set) {
    Option& option = add(name, value_name, default_value, help, std::move(set));
    option.takes_list = true;
    return option;
  }

  void add_flag(Text name, Text default_value, Text help, bool& flag) {
    Option& option = add(name, "BOOL", default_value, help, [&flag](Text text) { flag = parse_bool(text); });
    option.choices = names_of(booleans);
    option.bare_value = "true";
  }

  std::vector<Option> options;
};

std::vector<Option> running_options(CommonValues& values) {
  Settings& s = values.settings;
  OptionList list;
  list.add("mode", "MODE", "C",
           "C checks; P checks, then times; F is P with short timing; L lists; I only generates and audits code; R "
           "only runs.",
           [&s](Text text) { s.mode = parse_mode(text); })
      .choices = names_of(mode_names);
  list.add_list("isa", "ISA", "native",
                "native is this CPU's best and all is all that it has, up to ONEDNN_MAX_CPU_ISA.",
                [&s](Text text) { set_isas(text, s); })
      .choices = isa_choices();
  list.add_list("backend", "NAME", "jit",
                "Whose kernels run: a name, the path of a plugin (.so), or a C function as LIB:SYMBOL or "
                "LIB:SYMBOL(dst,src,n).",
                [&s](Text text) { s.backends = parse_backends(text); })
      .choices = backend_names();
  list.add("signature", "FORM", "array",
           "A plain function's: void f(const T* x, T* y, size_t n), or from float to float, or from one vector to "
           "another.",
           [&s](Text text) { s.prototype = parse_named("signature", text, prototype_names).value; })
      .choices = names_of(prototype_names);
  list.add_list("threads", "N", "auto", "Thread counts; auto is OpenMP's.",
                [&values](Text text) { values.settings.threads = values.threads_option = parse_threads(text); });
  list.add("repeats-per-prb", "N", "1", "Run each problem N times.", [&values](Text text) {
    values.repeats = parse_integer<std::size_t>("the count", text, 1, limits::problems);
  });
  list.add("start", "N", "0", "Skip the first N problems.",
           [&values](Text text) { values.start = parse_integer<std::size_t>("the start", text); });
  list.add_list("global-impl", "TEXT", "", "As --impl, which it overrides, but --reset leaves it.",
                [&s](Text text) { s.global_impl_filter = parse_impl_filter(text, true); });
  list.add_list("global-skip-impl", "TEXT", "", "Likewise for --skip-impl.",
                [&s](Text text) { s.global_impl_filter = parse_impl_filter(text, false); });
  return list.options;
}

std::vector<Option> checking_options(Settings& s) {
  const auto set_check = [&s](Text text) {
    s.check = text.empty() ? std::nullopt : std::optional(parse_named("check", text, rule_names).value);
  };
  const auto set_timeout = [&s](Text text) {
    s.timeout_seconds = text.empty() ? std::nullopt : std::optional(parse_real("the time in s", text, 0.001, 1e6));
  };
  OptionList list;
  list.add("check", "HOW", "",
           "exact is the full check; loose uses ordinary data, and is the default only for the peers.", set_check)
      .choices = names_of(rule_names);
  list.add_list("allow", "NAME", "", "What the check lets through.",
                [&s](Text text) { s.allowances = parse_allowances(text); })
      .choices.assign(allowance_names.begin(), allowance_names.end());
  list.add("seed", "N", "0", "Data and random programs depend on this and the problem alone.",
           [&s](Text text) { s.seed = parse_integer<std::uint64_t>("the seed", text); });
  list.add("timeout", "SECONDS", "", "How long one call may hang. By default it grows with the problem's size.",
           set_timeout);
  list.add("check-ref-impl", "BOOL", "false", "Fail a kernel whose impl holds 'ref'.",
           [&s](Text text) { s.fails_reference_impls = parse_named("value", text, reference_check_names).value; })
      .bare_value = "true";
  return list.options;
}

std::vector<Option> filter_options(CommonValues& values) {
  const auto set_match = [&values](Text text) {
    values.match.reset();
    if (!text.empty()) values.match.emplace(text);
  };
  Settings& s = values.settings;
  OptionList list;
  list.add("match", "REGEX", "", "Keep the problems whose line in --mode=L holds a match (POSIX basic syntax).",
           set_match);
  list.add_list("impl", "TEXT", "", "Run only the kernels whose impl holds one of these.",
                [&s](Text text) { s.impl_filter = parse_impl_filter(text, true); });
  list.add_list("skip-impl", "TEXT", "", "Skip them instead. The later of the two options holds.",
                [&s](Text text) { s.impl_filter = parse_impl_filter(text, false); });
  list.add("ctx-exe", "N", "", "benchdnn's name for --threads.", [&values](Text text) {
    values.settings.threads = text.empty() ? values.threads_option : parse_context(text);
  });
  return list.options;
}

std::vector<Option> timing_options(CommonValues& values, Drivers drivers) {
  const auto set_template = [&values, drivers](Text text) {
    if (text.find('%') != Text::npos) PerfTemplate(text).require_known_keys(drivers);
    values.template_option = text;
    values.settings.has_own_template = text != "def";
  };
  Settings& s = values.settings;
  OptionList list;
  list.add("max-ms-per-prb", "MS", "", "The most time spent timing one problem, 10 to 60000.",
           [&s](Text text) { s.max_ms_per_problem = parse_budget(text); });
  list.add("fix-times-per-prb", "N", "0", "Time this many calls instead.",
           [&s](Text text) { s.fixed_calls = parse_calls(text); });
  list.add("cold-cache", "WHICH", "none",
           "Rotate through copies of these tensors, so that no call finds them cached. +tlb[:SIZE] spreads them over "
           "small pages.",
           [&s](Text text) { s.cold_cache = parse_cold_cache(text); })
      .choices = names_of(cold_tensors_names);
  list.add_flag("check-first", "true", "With false, a kernel gets only the one pass that follows its timing.",
                s.checks_first);
  list.add("perf-template", "TEXT", "def",
           "The timing line: def, csv, or text with fields such as %prb%, %-time% and %0Gbw%.", set_template);
  return list.options;
}

std::vector<Option> file_options(Settings& s) {
  OptionList list;
  list.add("buffer-prefix", "PATH", "", "Take inputs from PATH.ID.bin, where such a file exists.",
           [&s](Text text) { s.buffer_prefix = parse_prefix(text, X_OK); });
  list.add("dump-prefix", "PATH", "", "Write inputs and the backend's outputs to PATH.ID.bin.",
           [&s](Text text) { s.dump_prefix = parse_prefix(text, W_OK); });
  list.add("dump-code", "PATH", "", "Write each kernel's disassembly into this folder.",
           [&s](Text text) { s.dump_code_folder = text; });
  list.add_flag("canonical", "false", "Print repro lines with their defaults.", s.canonical);
  list.add("verbose", "N", "0",
           "Also -vN. From 1, print each result's impl and timing interval, and every mismatch that is kept.",
           [&s](Text text) { s.verbosity = parse_integer<int>("the verbosity", text); })
      .bare_value = "1";
  return list.options;
}

std::vector<Option> whole_run_options(RunOptions& run) {
  OptionList list;
  list.add("json", "FILE", "", "Write the report. With -, it goes to standard output and the text to standard error.",
           [&run](Text text) { run.json_path = text; });
  list.add("shard", "I/N", "", "Run share I (from 1) of N, balanced by work.",
           [&run](Text text) { run.shard = parse_shard(text); });
  list.add("display", "FORM", "auto",
           "A summary with tables, or benchdnn's line for each result. auto is the summary at a terminal.",
           [&run](Text text) { run.display = parse_named("display", text, display_names).value; })
      .choices = names_of(display_names);
  list.add("summary", "WHAT", "failures", "With no-failures, the lines don't end with a list of the failures.",
           [&run](Text text) { run.lists_failures = !contains(split(text, '+'), "no-failures"); })
      .bare_value = "failures";
  list.add_flag("fail-fast", "false", "Stop after the first problem that fails.", run.fail_fast);
  list.add_flag("allow-missing", "false", "Only warn of an ISA that the CPU lacks, or a problem too large for memory.",
                run.allow_missing);
  list.add_flag("single-process", "false", "Run without worker processes, for gdb and perf. A crash then ends the run.",
                run.single_process);
  return list.options;
}

}  // namespace

std::vector<OptionGroup> common_options(CommonValues& values, Drivers drivers) {
  return {
      {"Running", running_options(values)},
      {"Checking", checking_options(values.settings)},
      {"Cleared by --reset", filter_options(values), Scope::filter},
      {"Timing", timing_options(values, drivers)},
      {"Files and detail", file_options(values.settings)},
      {"For the whole run, wherever they stand", whole_run_options(values.run), Scope::whole_run},
  };
}

}  // namespace benchjit::driver
