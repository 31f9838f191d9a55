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

std::string suite_attributes(const Tally& counts, std::size_t errors) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", counts.tests + errors, counts.failed,
                     errors, counts.skipped + counts.listed);
}

void write_test_case(Output& output, const Result& result, std::string_view suite) {
  output.print(R"(    <testcase classname="{}" name="{}" time="{:.6f}")", suite, xml_text(result.id),
               result.elapsed_ms / 1000);
  if (result.status == Status::passed) return output.write("/>\n");
  if (result.status == Status::failed) {
    output.print(R"(><failure type="{}" message="{}">)",
                 result.violations.empty() ? "mismatch" : name_in(violation_names, result.violations.front().kind),
                 xml_text(cause_text(result)));
    for (const std::string& line : finding_lines(result)) output.print("{}\n", xml_text(line));
    output.print("{}</failure>", xml_text(repro_command(result)));
  } else {
    output.print(R"(><skipped message="{}"/>)",
                 result.status == Status::listed ? "only listed" : xml_text(result.reason));
  }
  output.write("</testcase>\n");
}

}  // namespace

void write_junit(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  std::map<std::string, Suite> suites;
  for (const Result& result : report.results) {
    Suite& suite = suites[xml_text(result.isa.empty() ? result.driver : result.driver + '.' + result.isa)];
    suite.results.push_back(&result);
    suite.tally.add(result.status);
    suite.ms += result.elapsed_ms;
  }
  output.print("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"benchjit\" {}>\n",
               suite_attributes(tally(report.results), report.complete ? 0 : 1));
  for (const auto& [name, suite] : suites) {
    output.print("  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n", name, suite_attributes(suite.tally, 0),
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
                 suite_attributes({}, 1), incomplete_remark);
  }
  output.write("</testsuites>\n");
}

}  // namespace benchjit::driver
