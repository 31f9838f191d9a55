// A report as CSV: a row for each result.
#include <algorithm>
#include <set>

#include "driver/base/escape.hpp"
#include "driver/base/values.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

// In the order of `timing_columns`.
std::array<std::string, 8> timing_cells(const Timing& timing) {
  const auto bound = [&](double ns) { return timing.has_interval() ? value_text(ns) : ""; };
  return {value_text(timing.median_ns), value_text(timing.min_ns),   value_text(timing.mean_ns),
          bound(timing.ci95_ns.low),    bound(timing.ci95_ns.high),  value_text(timing.gbps),
          value_text(timing.limit_ns),  value_text(timing.create_ns)};
}

constexpr std::string_view timing_columns =
    "median_ns,min_ns,mean_ns,ci95_low_ns,ci95_high_ns,gbps,limit_ns,create_ns,";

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
  output.write(timing_columns);
  output.write(
      "repro,check,isa_audited,max_ulp,worst_input,wrong,passes_with,operations,gflops,pack_ns,packed_stayed_warm\n");
  for (const Result& result : report.results) {
    for (const std::string* text : {&result.id, &result.driver, &result.backend, &result.isa}) cell(*text);
    cell(std::to_string(result.threads));
    cell(result.impl);
    cell(outcome_name(result));
    cell(result.reason);
    cell(std::to_string(result.mismatches.count));
    for (const std::string_view key : problem_keys) cell(problem_field(result, key));
    std::ranges::for_each(result.timing ? timing_cells(*result.timing) : std::array<std::string, 8>{}, cell);
    cell(repro_command(result));
    cell(check_text(result.check));
    cell(name_in(booleans, result.isa_audited));
    if (result.accuracy) {
      const ErrorSummary total = result.swept();
      output.print("{},{},{},", value_text(total.max_ulp), worst_input_text(result), total.wrong);
    } else {
      output.write(",,,");
    }
    cell(result.passes_with);
    if (const auto& timing = result.timing) {
      output.print("{},{},{},{}\n", timing->operations, value_text(timing->gflops), value_text(timing->pack_ns),
                   name_in(booleans, timing->packed_stayed_warm));
    } else {
      output.write(",,,\n");
    }
  }
}

}  // namespace benchjit::driver
