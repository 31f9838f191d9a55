// A report as one HTML file: the page beside this file, with the results embedded for its script to show.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "driver/base/escape.hpp"
#include "driver/model/names.hpp"
#include "driver/report/analysis/problem_groups.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/json_writer.hpp"
#include "driver/report/text/summary.hpp"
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

void write_page_table(JsonWriter& json, std::string_view key, const Table& table) {
  json.key(key).object([&] {
    json.key("columns").objects(table.columns, [&](const Column& column) {
      json.member("title", column.title);
      json.member("numeric", column.kind == CellKind::number);
    });
    json.key("rows").array(table.rows, [&](const auto& row) { json.array(row); });
  });
}

void write_page_accuracy(JsonWriter& json, const Result& result) {
  json.member("text", accuracy_text(result));
  json.member("ulp", result.swept().max_ulp);
  json.member("bound", Measured{result.accuracy->bound_ulp});
  json.key("exponents").objects(result.accuracy->by_exponent, [&](const ExponentErrors& part) {
    json.member("sign", part.negative ? -1 : 1);
    json.member("exponent", part.exponent);
    json.member("ulp", part.errors.max_ulp);
    json.member("input", part.errors.worst_input);
    json.member("wrong", part.errors.wrong);
  });
}

void write_overview(JsonWriter& json, std::span<const Report> reports, const Summary& summary) {
  const Report& report = reports.back();
  const Tally counts = tally(report.results);
  json.member("headline", tally_text(counts));
  json.member("host", host_text(report.header.host));
  json.member("version", report.header.version);
  json.key("caches").array(
      std::array{report.header.host.caches.l1, report.header.host.caches.l2, report.header.host.caches.l3});
  json.key("command").array(report.header.command, [&](const std::string& word) { json.value(shell_word(word)); });
  const Status at_best = counts.mistrusted == 0 ? Status::passed : Status::mistrusted;
  const bool is_good = counts.failed == 0 && counts.missing == 0 && report.complete;
  json.member("status", name_in(status_names, is_good ? at_best : Status::failed));
  json.key("coverage").array(coverage_remarks(report));
  json.key("notes").array(report.notes);
  json.key("reports").objects(reports, [&](const Report& each) {
    json.member("source", each.source);
    json.member("started", each.header.started);
  });
  json.member("totals", summary.weighted_totals());
  json.member("meansCaption", means_caption);
  write_page_table(json, "counts", summary.counts());
  write_page_table(json, "means", summary.means());
  write_page_table(json, "skips", summary.skips(20));
  write_page_table(json, "accuracies", summary.accuracies());
}

void write_page_result(JsonWriter& json, const Result& result, std::span<const Medians> earlier) {
  json.member("status", outcome_name(result));
  json.member("impl", result.impl);
  if (const std::string relaxation = relaxation_text(result.check);
      result.status == Status::passed && !relaxation.empty()) {
    json.member("relaxed", true);
    json.member("cause", relaxation);
  }
  if (result.accuracy) json.key("accuracy").object([&] { write_page_accuracy(json, result); });
  if (has_cause(result)) json.member("cause", cause_text(result));
  if (result.status == Status::failed || result.status == Status::mistrusted) {
    json.member("repro", repro_command(result));
    json.member("hint", hint_text(result));
    json.key("findings").array(finding_lines(result));
  }
  if (const auto& timing = result.timing) {
    json.member("ns", Measured{timing->median_ns});
    if (timing->has_interval()) {
      json.member("low", Measured{timing->ci95_ns.low});
      json.member("high", Measured{timing->ci95_ns.high});
    }
    json.member("gbps", Measured{timing->gbps});
    json.member("limit", Measured{timing->limit_ns});
    if (timing->operations != 0) json.member("operations", timing->operations);
    if (timing->pack_ns > 0) json.member("pack", Measured{timing->pack_ns});
    if (timing->packed_stayed_warm) json.member("remark", warm_remark);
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
  const Summary summary(report.results);
  std::vector<TargetKey> targets = summary.targets();
  const std::set<TargetKey> all(targets.begin(), targets.end());
  // A listed problem ran nowhere.
  const auto listed = std::ranges::find(report.results, Status::listed, &Result::status);
  if (listed != report.results.end()) targets.emplace_back(*listed);
  write_overview(json, reports, summary);
  json.key("targets").objects(targets, [&](const TargetKey& target) {
    json.member("name", target.isa.empty() ? "" : target_name(target, all));
    json.member("backend", target.backend);
    json.member("threads", target.threads);
  });
  json.key("problems").objects(group_by_problem(report.results), [&](const ProblemGroup& group) {
    json.member("label", group.label);
    json.member("driver", group.results.front()->driver);
    json.member("brief", short_label(*group.results.front()));
    json.key("results").objects(group.results, [&](const Result* result) {
      json.member("target", std::ranges::find(targets, TargetKey(*result)) - targets.begin());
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
