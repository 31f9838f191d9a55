// Comparisons and speed-ups as JSON.
#include "driver/report/formats/comparison_formats.hpp"
#include "driver/report/json/json_writer.hpp"

namespace benchjit::driver {
namespace {

void write_interval(JsonWriter& json, double low, double high) {
  json.key("interval").array(std::array{Measured{low}, Measured{high}});
}

void write_change(JsonWriter& json, const Change& change) {
  json.member("verdict", name_in(verdict_names, change.verdict));
  json.member("ratio", Measured{change.ratio});
  write_interval(json, change.interval.low, change.interval.high);
}

void write_ids(JsonWriter& json, std::string_view name, std::span<const Result* const> results) {
  json.key(name).array(results, [&](const Result* result) { json.value(result->id); });
}

void write_against_baseline(JsonWriter& json, const ComparedPair& pair) {
  json.member("id", pair.results.after->id);
  json.member("baseline_id", pair.results.before->id);
  json.member("verdict", name_in(verdict_names, pair.change.verdict));
  json.member("speedup", Measured{1 / pair.change.ratio});
  write_interval(json, 1 / pair.change.interval.high, 1 / pair.change.interval.low);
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
  });
  write_ids(json, "newly_failing", comparison.newly_failing);
  write_ids(json, "fixed", comparison.fixed);
  write_ids(json, "missing", comparison.missing);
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
    json.member("regression", comparison.regressed());
  });
  json.close('}');
}

void write_json(Output& output, const Speedups& speedups) {
  JsonWriter json(output);
  const auto write_pair = [&](const ComparedPair& pair) { write_against_baseline(json, pair); };
  json.open('{');
  json.member("baseline", speedups.baseline);
  json.key("results").objects(speedups.pairs, write_pair);
  json.key("geometric_means").objects(speedups.means, [&](const auto& entry) {
    json.member("isa", entry.first.isa);
    json.member("backend", entry.first.backend);
    json.member("threads", entry.first.threads);
    json.member("problems", entry.second.count());
    json.member("speedup", Measured{entry.second.value()});
  });
  json.key("newer_isa_slower").objects(speedups.newer_isa_slower, write_pair);
  json.member("unpaired", speedups.unpaired);
  json.close('}');
}

}  // namespace benchjit::driver
