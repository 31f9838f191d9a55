// A report as CSV: a row for each result.
#include <algorithm>
#include <set>

#include "driver/base/escape.hpp"
#include "driver/base/values.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::string bound_text(const Timing& timing, double bound) { return timing.has_interval() ? value_text(bound) : ""; }

constexpr std::array<Choice<std::string (*)(const Timing&)>, 8> timing_columns{{
    {"median_ns", [](const Timing& timing) { return value_text(timing.median_ns); }},
    {"min_ns", [](const Timing& timing) { return value_text(timing.min_ns); }},
    {"mean_ns", [](const Timing& timing) { return value_text(timing.mean_ns); }},
    {"ci95_low_ns", [](const Timing& timing) { return bound_text(timing, timing.ci95_ns.low); }},
    {"ci95_high_ns", [](const Timing& timing) { return bound_text(timing, timing.ci95_ns.high); }},
    {"gbps", [](const Timing& timing) { return value_text(timing.gbps); }},
    {"limit_ns", [](const Timing& timing) { return value_text(timing.limit_ns); }},
    {"create_ns", [](const Timing& timing) { return value_text(timing.create_ns); }},
}};

}  // namespace

void write_csv(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  std::set<std::string_view> problem_keys;
  for (const Result& result : report.results) {
    for (const auto& field : result.problem) problem_keys.insert(field.first);
  }
  const auto cell = [&](std::string_view text) { output.buffer().append(csv_field(text)).append(1, ','); };
  output.write("id,driver,backend,isa,threads,impl,status,reason,mismatches,");
  std::ranges::for_each(problem_keys, cell);
  std::ranges::for_each(names_of(timing_columns), cell);
  output.write("repro,check,isa_audited,max_ulp,worst_input,wrong\n");
  for (const Result& result : report.results) {
    for (const std::string* text : {&result.id, &result.driver, &result.backend, &result.isa}) cell(*text);
    cell(std::to_string(result.threads));
    cell(result.impl);
    cell(outcome_name(result));
    cell(result.reason);
    cell(std::to_string(result.mismatches.count));
    for (const std::string_view key : problem_keys) cell(problem_field(result, key));
    for (const auto& column : timing_columns) cell(result.timing ? column.value(*result.timing) : "");
    cell(repro_command(result));
    cell(check_text(result.check));
    cell(name_in(booleans, result.isa_audited));
    if (result.accuracy) {
      const ErrorSummary total = result.swept();
      output.print("{},{},{}\n", value_text(total.max_ulp), worst_input_text(result), total.wrong);
    } else {
      output.write(",,\n");
    }
  }
}

}  // namespace benchjit::driver
