// A report as JUnit XML: a suite for each driver and ISA.
#include <fmt/format.h>

#include <map>

#include "driver/base/escape.hpp"
#include "driver/model/names.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

struct Suite {
  std::vector<const Result*> results;
  Tally tally;
  double ms = 0;
};

// What couldn't run counts as an error. What ran without a check didn't pass, and JUnit has only `skipped` for that.
std::string total_attributes(const Tally& counts) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}")", counts.tests, counts.failed, counts.missing);
}

// Jenkins's schema allows `skipped` on a suite, but not on the root element.
std::string suite_attributes(const Tally& counts) {
  return fmt::format(R"({} skipped="{}")", total_attributes(counts),
                     counts.skipped - counts.missing + counts.listed + counts.unchecked + counts.mistrusted);
}

std::string verdict_element(const Result& result) {
  if (result.status == Status::failed) {
    std::string element =
        fmt::format(R"(<failure type="{}" message="{}">)",
                    result.violations.empty() ? "mismatch" : name_in(violation_names, result.violations.front().kind),
                    xml_text(cause_text(result)));
    for (const std::string& line : finding_lines(result)) element += xml_text(line) + '\n';
    return element + xml_text(repro_command(result)) + "</failure>";
  }
  if (result.status == Status::skipped) {
    return fmt::format(R"(<{} message="{}"/>)", result.missing ? "error" : "skipped", xml_text(result.reason));
  }
  if (result.status == Status::mistrusted) {
    return fmt::format(R"(<skipped message="mistrusted: {}"/>)", xml_text(result.reason));
  }
  if (result.status == Status::passed && result.check.saw_values()) return "";
  return fmt::format(R"(<skipped message="only {}"/>)", outcome_name(result));
}

void write_test_case(Output& output, const Result& result, std::string_view suite) {
  std::string remarks = caveats_text(result);
  if (result.accuracy) remarks += (remarks.empty() ? "" : "; ") + accuracy_text(result);
  std::string content = verdict_element(result);
  if (!remarks.empty()) content += fmt::format("<system-out>{}</system-out>", xml_text(remarks));
  output.print("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\"{}\n", suite, xml_text(result.id),
               result.elapsed_ms / 1000, content.empty() ? "/>" : '>' + content + "</testcase>");
}

}  // namespace

void write_junit(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  std::map<std::string, Suite> suites;
  for (const Result& result : report.results) {
    Suite& suite = suites[xml_text(result.isa.empty() ? result.driver : result.driver + '.' + result.isa)];
    suite.results.push_back(&result);
    suite.tally.add(result);
    suite.ms += result.elapsed_ms;
  }
  Tally totals = tally(report.results);
  const Tally gap{.tests = 1, .skipped = 1, .missing = 1};
  if (!report.complete) {
    totals.tests += gap.tests;
    totals.missing += gap.missing;
  }
  output.print("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"benchjit\" {}>\n",
               total_attributes(totals));
  for (const auto& [name, suite] : suites) {
    output.print("  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n", name, suite_attributes(suite.tally),
                 suite.ms / 1000);
    for (const Result* result : suite.results) write_test_case(output, *result, name);
    output.write("  </testsuite>\n");
  }
  // Otherwise half a run would show as all green.
  if (!report.complete) {
    output.print(R"(  <testsuite name="benchjit" {}>
    <testcase classname="benchjit" name="the run is complete"><error message="{}"/></testcase>
  </testsuite>
)",
                 suite_attributes(gap), incomplete_remark);
  }
  output.write("</testsuites>\n");
}

}  // namespace benchjit::driver
