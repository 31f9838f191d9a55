// Comparisons and speed-ups as JSON.
#include <algorithm>

#include "driver/report/formats/formats.hpp"
#include "driver/report/json/json_writer.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

void write_change(JsonWriter& json, const Change& change) {
  json.member("verdict", name_in(verdict_names, change.verdict));
  json.member("ratio", Measured{change.ratio});
  json.key("interval").array(std::array{Measured{change.interval.low}, Measured{change.interval.high}});
}

void write_ids(JsonWriter& json, std::string_view name, std::span<const Result* const> results) {
  json.key(name).array(results, [&](const Result* result) { json.value(result->id); });
}

}  // namespace

void write_json(Output& output, const Comparison& comparison) {
  JsonWriter json(output);
  json.open('{');
  json.member("threshold", Measured{comparison.threshold});
  json.key("warnings").array(comparison.warnings);
  json.key("results").objects(comparison.timed, [&](const ComparedPair& pair) {
    json.member("id", pair.results.after->id);
    write_change(json, pair.change);
    json.member("old_ns", Measured{pair.results.before->timing->median_ns});
    json.member("new_ns", Measured{pair.results.after->timing->median_ns});
    json.member("runs", std::max<std::size_t>(pair.results.after->timing->runs.size(), 1));
  });
  write_ids(json, "newly_failing", comparison.newly_failing);
  write_ids(json, "still_failing", comparison.still_failing);
  json.key("less_accurate").objects(comparison.less_accurate, [&](const ResultPair& pair) {
    json.member("id", pair.after->id);
    json.member("old_max_ulp", pair.before->swept().max_ulp);
    json.member("new_max_ulp", pair.after->swept().max_ulp);
  });
  json.key("less_checked").objects(comparison.less_checked, [&](const ResultPair& pair) {
    json.member("id", pair.after->id);
    json.member("old_check", check_text(pair.before->check));
    json.member("new_check", check_text(pair.after->check));
    json.member("old_isa_audited", pair.before->isa_audited);
    json.member("new_isa_audited", pair.after->isa_audited);
  });
  write_ids(json, "fixed", comparison.fixed);
  write_ids(json, "missing", comparison.missing);
  write_ids(json, "mistrusted", comparison.mistrusted);
  write_ids(json, "added", comparison.added);
  json.key("geometric_means").objects(comparison.means, [&](const GroupMean& mean) {
    json.member("by", mean.by);
    json.member("group", mean.name);
    json.member("problems", mean.problems);
    write_change(json, mean.change);
  });
  json.key("summary").object([&] {
    for (const auto& row : verdict_names) json.member(row.name, comparison.count(row.value));
    json.member("newly_failing", comparison.newly_failing.size());
    json.member("missing", comparison.missing.size());
    json.member("complete", comparison.complete);
    json.member("regression", comparison.regressed());
    json.member("conclusion", lower_case(name_in(conclusion_names, comparison.conclusion())));
  });
  json.close('}');
}

void write_json(Output& output, const Speedups& speedups) {
  JsonWriter json(output);
  const auto write_pair = [&](const ComparedPair& pair) {
    json.member("id", pair.results.after->id);
    json.member("baseline_id", pair.results.before->id);
    write_change(json, pair.change);
    json.member("speedup", Measured{1 / pair.change.ratio});
  };
  json.open('{');
  json.member("baseline", speedups.baseline.key + '=' + speedups.baseline.value);
  json.key("results").objects(speedups.pairs, write_pair);
  json.key("geometric_means").objects(speedups.means, [&](const BaselineMean& mean) {
    json.member("isa", mean.target.isa);
    json.member("backend", mean.target.backend);
    json.member("threads", mean.target.threads);
    json.member("value", mean.value);
    json.member("problems", mean.problems);
    write_change(json, mean.change);
    json.member("speedup", Measured{1 / mean.change.ratio});
  });
  json.key("newer_isa_slower").objects(speedups.newer_isa_slower, write_pair);
  write_ids(json, "failed", speedups.failed);
  write_ids(json, "mistrusted", speedups.mistrusted);
  json.member("unpaired", speedups.unpaired);
  json.close('}');
}

}  // namespace benchjit::driver
