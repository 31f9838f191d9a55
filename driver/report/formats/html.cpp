// A report as one HTML file: the page beside this file, with the results embedded for its script to show.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "driver/base/escape.hpp"
#include "driver/model/names.hpp"
#include "driver/report/analysis/problem_groups.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/json_writer.hpp"
#include "driver/report/text/target_summary.hpp"
#include "driver/report/text/wording.hpp"
#include "html_page.hpp"

namespace benchjit::driver {
namespace {

using Medians = std::unordered_map<std::string_view, double>;

std::vector<Medians> medians_by_report(std::span<const Report> reports) {
  std::vector<Medians> all;
  for (const Report& report : reports) {
    Medians& medians = all.emplace_back(report.results.size());
    for (const Result& result : report.results) {
      if (result.timing) medians.emplace(result.id, result.timing->median_ns);
    }
  }
  return all;
}

void write_overview(JsonWriter& json, std::span<const Report> reports) {
  const Report& report = reports.back();
  const Tally counts = tally(report.results);
  TargetSummary summary;
  for (const Result& result : report.results) summary.add(result);
  const Table table = summary.table();
  json.member("headline", tally_text(counts));
  json.member("host", host_text(report.header.host));
  json.member("version", report.header.version);
  json.key("caches").array(
      std::array{report.header.host.caches.l1, report.header.host.caches.l2, report.header.host.caches.l3});
  json.key("command").array(report.header.command, [&](const std::string& word) { json.value(shell_word(word)); });
  json.member("incomplete", report.complete ? "" : incomplete_remark);
  json.key("notes").array(report.notes);
  json.key("reports").objects(reports, [&](const Report& each) {
    json.member("source", each.source);
    json.member("started", each.header.started);
  });
  json.key("summaryColumns").array(table.columns, [&](const Column& column) { json.value(column.title); });
  json.key("summaryRows").array(table.rows, [&](const auto& row) { json.array(row); });
}

void write_page_result(JsonWriter& json, const Result& result, std::span<const Medians> earlier) {
  json.member("status", name_in(status_names, result.status));
  json.member("impl", result.impl);
  if (result.status == Status::failed || result.status == Status::skipped) json.member("cause", cause_text(result));
  if (result.status == Status::failed) {
    json.member("repro", repro_command(result));
    json.key("findings").array(finding_lines(result));
  }
  if (const auto& timing = result.timing) {
    json.member("ns", Measured{timing->median_ns});
    json.member("low", Measured{timing->ci95_ns.low});
    json.member("high", Measured{timing->ci95_ns.high});
    json.member("gbps", Measured{timing->gbps});
    json.member("limit", Measured{timing->limit_ns});
  }
  if (earlier.empty()) return;
  json.key("earlier").array(earlier, [&](const Medians& medians) {
    const auto found = medians.find(result.id);
    json.value(Measured{found == medians.end() ? 0 : found->second});
  });
}

void write_page_data(JsonWriter& json, std::span<const Report> reports) {
  const Report& report = reports.back();
  const std::vector<Medians> earlier = medians_by_report(reports.first(reports.size() - 1));
  std::map<TargetKey, std::size_t> targets;
  for (const Result& result : report.results) targets.try_emplace(TargetKey(result));
  std::size_t numbered = 0;
  for (auto& target : targets) target.second = numbered++;
  write_overview(json, reports);
  json.key("targets").objects(targets, [&](const auto& target) {
    json.member("isa", target.first.isa);
    json.member("backend", target.first.backend);
    json.member("threads", target.first.threads);
  });
  json.key("problems").objects(group_by_problem(report.results), [&](const ProblemGroup& group) {
    json.member("label", group.label);
    json.key("results").objects(group.results, [&](const Result* result) {
      json.member("target", targets.at(TargetKey(*result)));
      write_page_result(json, *result, earlier);
    });
  });
}

}  // namespace

void write_html(Output& output, std::span<const Report> reports) {
  constexpr std::string_view data_mark = "\"DATA\"";
  const std::size_t data_at = html_page.find(data_mark);
  output.write(html_page.substr(0, data_at));
  JsonWriter json(output, JsonStyle::in_html);
  json.object([&] { write_page_data(json, reports); });
  output.write(html_page.substr(data_at + data_mark.size()));
}

}  // namespace benchjit::driver
