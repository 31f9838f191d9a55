#include "driver/input/common_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "driver/base/isa_names.hpp"
#include "driver/base/limits.hpp"
#include "driver/model/names.hpp"
#include "driver/model/perf_template.hpp"

namespace benchjit::driver {
namespace {

using Text = std::string_view;

template <class T>
void add_once(std::vector<T>& values, const T& value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

Mode parse_mode(Text text) {
  if (equal_ignoring_case(text, "CP") || equal_ignoring_case(text, "PC")) return Mode::perf;
  const auto* row = find_named(text, mode_names);
  if (row == nullptr) {
    refuse_value("the mode", text, "C (check), P (time), F (time briefly), L (list), I (generate) or R (run)");
  }
  return row->value;
}

std::vector<Isa> parse_isa_list(Text text) {
  std::vector<Isa> isas;
  for (const Text item : split_list(text)) {
    for (const Isa isa : parse_isas(item)) add_once(isas, isa);
  }
  return isas;
}

Backend parse_backend(Text item) {
  if (item.find('/') == Text::npos && !item.ends_with(".so")) {
    const auto& row = parse_named("backend (or path of a plugin)", item, named_backends);
    return {row.value, std::string(row.name)};
  }
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(item, ignored)) {
    throw std::invalid_argument(fmt::format("there is no plugin file {}", excerpt(item)));
  }
  return {Backend::Kind::plugin, std::string(item)};
}

std::vector<Backend> parse_backends(Text text) {
  std::vector<Backend> backends;
  for (const Text item : split_list(text)) add_once(backends, parse_backend(item));
  return backends;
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

std::vector<std::string> parse_strings(Text text) {
  if (text.empty()) return {};
  return parse_list(text, [](Text item) { return std::string(item); });
}

std::optional<Shard> parse_shard(Text text) {
  if (text.empty()) return std::nullopt;
  const std::vector<Text> parts = split(text, '/');
  if (parts.size() != 2) refuse_value("the shard", text, "I/N, as in 1/4");
  const int count = parse_integer("the number of shards", parts[1], 1, limits::shards);
  return Shard{parse_integer("the shard's number", parts[0], 1, count), count};
}

// benchdnn takes the nearer end of its range too.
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
    throw std::invalid_argument(
        fmt::format("can't use the folder {}: {}", excerpt(folder.parent_path().native()), std::strerror(errno)));
  }
  return std::string(text);
}

Option listing(Option option) {
  option.takes_list = true;
  return option;
}

std::vector<Option> running_options(Settings& s) {
  const auto set_check = [&s](Text text) {
    s.check = text.empty() ? std::nullopt : std::optional(parse_named("check", text, strictness_names).value);
  };
  const auto set_timeout = [&s](Text text) {
    s.timeout_seconds = text.empty() ? std::nullopt : std::optional(parse_real("the time in s", text, 0.001, 1e6));
  };
  return {
      {"mode", "MODE", "C",
       "C checks; P checks, then times; F is P with short timing; L lists; I only generates and audits code; R only "
       "runs.",
       names_of(mode_names), [&s](Text text) { s.mode = parse_mode(text); }},
      listing({"isa", "ISA", "native",
               "native is this CPU's best and all is all that it has, up to ONEDNN_MAX_CPU_ISA.", isa_choices(),
               [&s](Text text) { s.isas = parse_isa_list(text); }}),
      listing({"backend", "NAME", "jit", "Whose kernels run: a name, or the path of a plugin (.so).",
               names_of(named_backends), [&s](Text text) { s.backends = parse_backends(text); }}),
      listing({"threads",
               "N",
               "auto",
               "Thread counts; auto is OpenMP's.",
               {},
               [&s](Text text) { s.threads = parse_threads(text); }}),
      {"ctx-exe",
       "N",
       "auto",
       "benchdnn's name for --threads.",
       {},
       [&s](Text text) { s.threads = parse_context(text); }},
      {"seed",
       "N",
       "0",
       "Data and random programs depend on this and the problem alone.",
       {},
       [&s](Text text) { s.seed = parse_integer<std::uint64_t>("the seed", text); }},
      {"check", "HOW", "",
       "exact is the full check; loose uses ordinary data and is the default only for onednn and xnnpack.",
       names_of(strictness_names), set_check},
      listing({"allow",
               "NAME",
               "",
               "What the full check lets through.",
               {allowance_names.begin(), allowance_names.end()},
               [&s](Text text) { s.allowances = parse_allowances(text); }}),
      {"timeout",
       "SECONDS",
       "",
       "How long one problem may hang. By default it grows with the problem's size.",
       {},
       set_timeout},
  };
}

std::vector<Option> filter_options(CommonValues& values) {
  const auto set_match = [&values](Text text) {
    values.match.reset();
    if (!text.empty()) values.match.emplace(text);
  };
  return {
      {"match",
       "REGEX",
       "",
       "Keep the problems whose line in --mode=L holds a match (POSIX basic syntax).",
       {},
       set_match},
      listing({"impl",
               "TEXT",
               "",
               "Run only the kernels whose impl holds one of these.",
               {},
               [&values](Text text) { values.settings.keep_impls = parse_strings(text); }}),
      listing({"skip-impl",
               "TEXT",
               "",
               "Skip the kernels whose impl holds one of these.",
               {},
               [&values](Text text) { values.settings.skip_impls = parse_strings(text); }}),
  };
}

std::vector<Option> share_options(CommonValues& values) {
  return {
      {"start",
       "N",
       "0",
       "Skip the first N problems.",
       {},
       [&values](Text text) { values.start = parse_integer<std::size_t>("the start", text); }},
      {"repeats-per-prb",
       "N",
       "1",
       "Run each problem N times.",
       {},
       [&values](Text text) { values.repeats = parse_integer<std::size_t>("the count", text, 1, limits::problems); }},
      {"shard",
       "I/N",
       "",
       "Run share I (from 1) of N, balanced by work.",
       {},
       [&values](Text text) { values.shard = parse_shard(text); }},
  };
}

std::vector<Option> timing_options(Settings& s) {
  const auto set_template = [&s](Text text) { s.perf_template = PerfTemplate(text).text(); };
  return {
      {"max-ms-per-prb",
       "MS",
       "",
       "The most time spent timing one problem, 10 to 60000.",
       {},
       [&s](Text text) { s.max_ms_per_problem = parse_budget(text); }},
      {"fix-times-per-prb",
       "N",
       "0",
       "Time this many calls instead.",
       {},
       [&s](Text text) { s.fixed_calls = parse_calls(text); }},
      {"cold-cache", "WHICH", "none", "Rotate through copies of these tensors, so that no call finds them cached.",
       names_of(cold_cache_names),
       [&s](Text text) { s.cold_cache = parse_named("cache mode", text, cold_cache_names).value; }},
      {"perf-template",
       "TEXT",
       "def",
       "The timing line: def, csv, or text with fields such as %prb%, %-time% and %0Gbw%.",
       {},
       set_template},
  };
}

std::vector<Option> output_options(CommonValues& values) {
  Settings& s = values.settings;
  return {
      {"json",
       "FILE",
       "",
       "Write the report. With -, it goes to standard output and the text to standard error.",
       {},
       [&values](Text text) { values.json_path = text; }},
      {"buffer-prefix",
       "PATH",
       "",
       "Take inputs from PATH.ID.bin, where such a file exists.",
       {},
       [&s](Text text) { s.buffer_prefix = parse_prefix(text, X_OK); }},
      {"dump-prefix",
       "PATH",
       "",
       "Write inputs and the backend's outputs to PATH.ID.bin.",
       {},
       [&s](Text text) { s.dump_prefix = parse_prefix(text, W_OK); }},
      {"dump-code",
       "PATH",
       "",
       "Write each kernel's disassembly into this folder.",
       {},
       [&s](Text text) { s.dump_code_folder = text; }},
      {.name = "canonical",
       .value_name = "BOOL",
       .default_value = "false",
       .help = "Print repro lines with their defaults.",
       .choices = names_of(booleans),
       .set = [&s](Text text) { s.canonical = parse_bool(text); },
       .bare_value = "true"},
      {.name = "verbose",
       .value_name = "N",
       .default_value = "0",
       .help = "Also -vN. From 1, print each result's impl and timing interval, and every mismatch that is kept.",
       .set = [&s](Text text) { s.verbosity = parse_integer<int>("the verbosity", text); },
       .bare_value = "1"},
  };
}

}  // namespace

std::vector<OptionGroup> common_options(CommonValues& values) {
  std::vector<OptionGroup> groups;
  groups.push_back({"Running", running_options(values.settings)});
  groups.push_back({"Filters, which --reset clears", filter_options(values), true});
  groups.push_back({"Parts of a run", share_options(values)});
  groups.push_back({"Timing", timing_options(values.settings)});
  groups.push_back({"Files and output", output_options(values)});
  return groups;
}

}  // namespace benchjit::driver
