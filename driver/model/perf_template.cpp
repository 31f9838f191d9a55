#include "driver/model/perf_template.hpp"

#include <fmt/format.h>
#include <x86intrin.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/stopwatch.hpp"
#include "driver/base/values.hpp"
#include "driver/base/vectors.hpp"
#include "driver/model/report.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

struct FieldSource {
  const Result& result;
  const Timing& timing;
  std::size_t index;
  double ns;  // The statistic that the field names.
};

using Source = const FieldSource&;

double moved_bytes(Source from) { return static_cast<double>(from.timing.input_bytes + from.timing.output_bytes); }

double operations_done(Source from) { return static_cast<double>(from.timing.operations); }

// The rate of the time-stamp counter, which is what benchdnn counts in.
double ticks_per_ns() {
  static const double rate = [] {
    const Stopwatch stopwatch;
    const std::uint64_t start = __rdtsc();
    while (stopwatch.ns() < 2e6) {
    }
    return static_cast<double>(__rdtsc() - start) / stopwatch.ns();
  }();
  return rate;
}

// The --attr options that aren't at their defaults.
std::string attribute_options(Source from) {
  std::string options;
  for (const std::string_view token : split(from.result.repro, ' ')) {
    if (token.starts_with("--attr-") || token.starts_with("'--attr-")) options.append(token).append(1, ' ');
  }
  return std::string(trimmed(options));
}

constexpr std::array<Choice<double (*)(Source)>, 15> number_fields{{
    {"time", [](Source from) { return from.ns / 1e6; }},
    {"bw", [](Source from) { return from.ns > 0 ? moved_bytes(from) / from.ns * 1e9 : 0; }},
    {"clocks", [](Source from) { return from.ns * ticks_per_ns(); }},
    {"freq", [](Source) { return 1e9 * ticks_per_ns(); }},
    {"ibytes", [](Source from) { return static_cast<double>(from.timing.input_bytes); }},
    {"obytes", [](Source from) { return static_cast<double>(from.timing.output_bytes); }},
    {"iobytes", moved_bytes},
    {"ctime", [](Source from) { return from.timing.create_ns / 1e6; }},
    {"cptime", [](Source from) { return from.timing.create_ns / 1e6; }},
    // Creation has no separate step for a descriptor.
    {"cpdtime", [](Source) { return 0.0; }},
    {"ops", operations_done},
    {"flops", [](Source from) { return from.ns > 0 ? operations_done(from) / from.ns * 1e9 : 0; }},
    {"median", [](Source from) { return from.timing.median_ns / 1e6; }},
    {"pack", [](Source from) { return from.timing.pack_ns / 1e6; }},
    {"limit", [](Source from) { return from.timing.limit_ns / 1e6; }},
}};

constexpr std::array<Choice<std::string (*)(Source)>, 12> text_fields{{
    {"prb", [](Source from) { return from.result.repro; }},
    {"desc",
     [](Source from) {
       return descriptor_token(problem_field(from.result, "desc"), problem_field(from.result, "name"));
     }},
    {"impl", [](Source from) { return printable(from.result.impl); }},
    {"engine", [](Source) { return std::string("cpu"); }},
    {"driver", [](Source from) { return from.result.driver; }},
    {"idx", [](Source from) { return std::to_string(from.index + 1); }},
    {"attr", attribute_options},
    {"ctx-exe", [](Source from) { return fmt::format("{}:auto:auto", from.result.threads); }},
    {"ctx-init", [](Source) { return std::string("auto:auto:auto"); }},
    {"isa", [](Source from) { return printable(from.result.isa); }},
    {"backend", [](Source from) { return printable(from.result.backend); }},
    {"threads", [](Source from) { return std::to_string(from.result.threads); }},
}};

// Every key that a template may use: those of the two tables, and the problem's name and options.
std::vector<std::string_view> template_keys(Drivers drivers) {
  std::vector<std::string_view> keys = names_of(text_fields);
  std::ranges::copy(names_of(number_fields), std::back_inserter(keys));
  keys.emplace_back("name");
  // These are for drivers that only benchdnn has. It leaves them empty in the others, as we do.
  keys.insert(keys.end(), {"activation", "cfg", "direction", "group", "prop"});
  for (const DriverEntry& entry : drivers) {
    for (const Option& option : entry.create()->options()) add_once(keys, option.name);
  }
  return keys;
}

std::string_view value_in_problem(const Result& result, const Description& problem, std::string_view key) {
  for (const auto& [name, value] : problem.timing_line_fields) {
    if (name == key) return value;
  }
  return problem_field(result, key);
}

std::string take_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text[0]) == std::string_view::npos) return "";
  return std::string(std::exchange(text, text.substr(1)).substr(0, 1));
}

double statistic_ns(const Timing& timing, char statistic) {
  if (statistic == '+' && !timing.samples_ns.empty()) return std::ranges::max(timing.samples_ns);
  return statistic == '0' ? timing.mean_ns : timing.min_ns;
}

}  // namespace

std::string named_template(std::string_view text, const DriverEntry& driver) {
  const bool is_csv = equal_ignoring_case(text, "csv");
  if (!is_csv && !equal_ignoring_case(text, "def")) return std::string(text);
  return fmt::format("perf,%engine%,%impl%,%name%,{},%Gops%,%+ctime%,%-time%,%-Gflops%,%0time%,%0Gflops%",
                     is_csv ? fmt::format("{},%attr%,%desc%", driver.csv_fields) : "%prb%");
}

PerfTemplate::PerfTemplate(std::string_view text) : text_(text) {
  const std::vector<std::string_view> parts = split(text_, '%');
  if (parts.size() % 2 == 0) reject("a field isn't closed: each is %[-0+][KMG]key%, as in %-time%");
  for (std::size_t part = 1; part < parts.size(); part += 2) {
    std::string_view key = parts[part];
    const char statistic = take_one_of(key, "-0+")[0];
    std::string unit = take_one_of(key, "KMG");
    fields_.push_back({std::string(parts[part - 1]), statistic, std::move(unit), std::string(key)});
  }
  text_after_ = parts.back();
}

void PerfTemplate::require_known_keys(Drivers drivers) const {
  const std::vector<std::string_view> keys = template_keys(drivers);
  for (const Field& field : fields_) {
    if (!contains(keys, field.key)) refuse_name("template key", field.key, keys);
  }
}

std::string PerfTemplate::header() const {
  std::string header;
  for (const Field& field : fields_) {
    header += field.text_before;
    if (field.statistic == '-') header += "min_";
    if (field.statistic == '0') header += "avg_";
    if (field.statistic == '+') header += "max_";
    header += field.unit + field.key;
  }
  return header + text_after_;
}

std::string PerfTemplate::line(const Result& result, const Description& problem, std::size_t index) const {
  const Timing& timing = *result.timing;
  const bool is_csv = text_.find(',') != std::string::npos;
  std::string line;
  for (const Field& field : fields_) {
    const FieldSource source{result, timing, index, statistic_ns(timing, field.statistic)};
    line += field.text_before;
    if (const auto* number = find_named(field.key, number_fields)) {
      const double unit = field.unit == "K" ? 1e3 : field.unit == "M" ? 1e6 : field.unit == "G" ? 1e9 : 1;
      line += fmt::format("{:g}", number->value(source) / unit);
      continue;
    }
    const auto* text = find_named(field.key, text_fields);
    const std::string value =
        text != nullptr ? text->value(source) : std::string(value_in_problem(result, problem, field.key));
    // Scripts split these lines at commas and expect no quotes, so a field other than the name is quoted only if it has
    // a comma.
    if (is_csv && field.key == "name") {
      line += csv_field(value);
    } else {
      line += is_csv && value.find(',') != std::string::npos ? csv_quoted(value) : value;
    }
  }
  return line + text_after_;
}

}  // namespace benchjit::driver
