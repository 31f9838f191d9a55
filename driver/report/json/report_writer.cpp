#include "driver/report/json/report_writer.hpp"

#include "driver/model/names.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

void write_value(JsonWriter& json, const Value& value) {
  std::visit([&](const auto& held) { json.value(held); }, value);
}

void write_mismatches(JsonWriter& json, const Mismatches& mismatches) {
  json.member("count", mismatches.count);
  json.member("compared", mismatches.compared);
  json.key("first").objects(mismatches.first, [&](const Mismatch& mismatch) {
    json.member("tensor", mismatch.tensor);
    json.key("index").array(mismatch.index);
    json.key("inputs").object([&] {
      for (const auto& input : mismatch.inputs) write_value(json.key(input.first), input.second);
    });
    write_value(json.key("expected"), mismatch.expected);
    write_value(json.key("got"), mismatch.got);
    if (mismatch.ulp) json.member("ulp", *mismatch.ulp);
    if (mismatch.never_written) json.member("never_written", true);
    if (mismatch.types.empty()) return;
    json.key("types").object([&] {
      for (const auto& entry : mismatch.types) json.member(entry.first, name(entry.second));
    });
  });
  if (mismatches.covered_by) json.member("covered_by", allowances_text(*mismatches.covered_by));
  if (mismatches.after_timing) json.member("after_timing", true);
}

void write_errors(JsonWriter& json, const ErrorSummary& errors) {
  json.member("inputs", errors.inputs);
  json.member("max_ulp", errors.max_ulp);
  json.member("worst_input", errors.worst_input);
  json.member("wrong", errors.wrong);
}

void write_accuracy(JsonWriter& json, const Accuracy& accuracy) {
  write_errors(json, accuracy.total());
  json.member("bound_ulp", accuracy.bound_ulp);
  json.key("by_exponent").objects(accuracy.by_exponent, [&](const ExponentErrors& part) {
    json.member("sign", part.negative ? -1 : 1);
    json.member("exponent", part.exponent);
    write_errors(json, part.errors);
  });
}

void write_timing(JsonWriter& json, const Timing& timing) {
  const auto write_measured = [&](double value) { json.value(Measured{value}); };
  json.member("median_ns", Measured{timing.median_ns});
  json.member("min_ns", Measured{timing.min_ns});
  json.member("mean_ns", Measured{timing.mean_ns});
  json.key("ci95_ns").array(std::array{timing.ci95_ns.low, timing.ci95_ns.high}, write_measured);
  json.key("samples_ns").array(timing.samples_ns, write_measured);
  json.member("gbps", Measured{timing.gbps});
  json.member("limit_ns", Measured{timing.limit_ns});
  json.member("create_ns", Measured{timing.create_ns});
  json.member("input_bytes", timing.input_bytes);
  json.member("output_bytes", timing.output_bytes);
  if (timing.runs.empty()) return;
  json.key("runs").objects(timing.runs, [&](const RunTiming& run) {
    json.member("median_ns", Measured{run.median_ns});
    json.member("limit_ns", Measured{run.limit_ns});
  });
}

void write_result(JsonWriter& json, const Result& result) {
  json.member("id", result.id);
  json.member("driver", result.driver);
  json.member("backend", result.backend);
  json.member("isa", result.isa);
  json.member("threads", result.threads);
  json.member("impl", result.impl);
  json.member("status", name_in(status_names, result.status));
  json.member("reason", result.reason);
  if (result.missing) json.member("missing", true);
  if (result.check.is_relaxed()) json.member("check", check_text(result.check));
  if (!result.isa_audited) json.member("isa_audited", false);
  json.member("repro", result.repro);
  json.key("problem").object([&] {
    for (const auto& field : result.problem) json.member(field.first, field.second);
  });
  json.key("mismatches").object([&] { write_mismatches(json, result.mismatches); });
  json.key("violations").objects(result.violations, [&](const Violation& violation) {
    json.member("kind", name_in(violation_names, violation.kind));
    json.member("detail", violation.detail);
  });
  json.member("elapsed_ms", Measured{result.elapsed_ms});
  if (result.timing) json.key("timing").object([&] { write_timing(json, *result.timing); });
  if (result.accuracy) json.key("accuracy").object([&] { write_accuracy(json, *result.accuracy); });
}

}  // namespace

void write_provenance(JsonWriter& json, const ReportHeader& header) {
  json.member("schema", report_schema);
  json.key("tool").object([&] {
    json.member("name", "benchjit");
    json.member("version", header.version);
  });
  const Host& host = header.host;
  json.key("host").object([&] {
    json.member("cpu", host.cpu);
    json.key("isas").array(host.isas);
    json.member("cores", host.cores);
    json.key("caches").object([&] {
      json.member("l1", host.caches.l1);
      json.member("l2", host.caches.l2);
      json.member("l3", host.caches.l3);
    });
    json.member("os", host.os);
  });
}

ReportWriter::ReportWriter(Output& output, const ReportHeader& header) : json_(output) {
  json_.open('{');
  write_provenance(json_, header);
  json_.key("command").array(header.command);
  json_.member("seed", header.seed);
  json_.member("started", header.started);
  json_.key("shards").objects(header.shards, [&](const Shard& shard) {
    json_.member("index", shard.index);
    json_.member("count", shard.count);
    json_.member("selection", shard.selection);
  });
  json_.key("results").open('[');
}

void ReportWriter::add(const Result& result) {
  json_.object([&] { write_result(json_, result); });
  tally_.add(result);
  if (result.status == Status::skipped) ++skips_[result.reason];
}

void ReportWriter::finish(std::span<const std::string> notes, bool complete) {
  json_.close(']');
  json_.key("notes").array(notes);
  json_.key("summary").object([&] {
    json_.member("tests", tally_.tests);
    json_.member("passed", tally_.passed);
    json_.member("mistrusted", tally_.mistrusted);
    json_.member("failed", tally_.failed);
    json_.member("skipped", tally_.skipped);
    json_.member("listed", tally_.listed);
    json_.member("complete", complete);
    if (skips_.empty()) return;
    json_.key("skips").object([&] {
      for (const auto& entry : skips_) json_.member(entry.first, entry.second);
    });
  });
  json_.close('}');
}

void write_report(Output& output, const Report& report) {
  ReportWriter writer(output, report.header);
  for (const Result& result : report.results) writer.add(result);
  writer.finish(report.notes, report.complete);
}

}  // namespace benchjit::driver
