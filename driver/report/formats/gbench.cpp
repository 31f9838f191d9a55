// A report as Google Benchmark's JSON, with one row for each timed result. Samples and failures get no rows, because
// Google's tools average all rows alike, and github-action-benchmark takes each for a benchmark.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "driver/base/text.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/json_writer.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

void write_context(JsonWriter& json, const ReportHeader& header) {
  const Caches& caches = header.host.caches;
  json.member("date", header.started);
  json.member("host_name", header.host.cpu);
  json.member("executable", "benchjit");
  json.member("num_cpus", header.host.cores);
  json.member("mhz_per_cpu", 0);
  const std::array sizes{caches.l1, caches.l2, caches.l3};
  json.key("caches").objects(std::array{1, 2, 3}, [&](int level) {
    json.member("type", level == 1 ? "Data" : "Unified");
    json.member("level", level);
    json.member("size", sizes[static_cast<std::size_t>(level) - 1]);
  });
  json.member("library_build_type", "release");
}

void write_benchmark(JsonWriter& json, const Result& result, std::size_t family) {
  const Timing& timing = *result.timing;
  json.member("name", result.id);
  json.member("family_index", family);
  json.member("per_family_instance_index", 0);
  json.member("run_name", result.id);
  json.member("run_type", "iteration");
  json.member("repetitions", 1);
  json.member("repetition_index", 0);
  json.member("threads", result.threads);
  json.member("iterations", std::max<std::size_t>(timing.samples_ns.size(), 1));
  json.member("real_time", Measured{timing.median_ns});
  json.member("cpu_time", Measured{timing.median_ns});
  json.member("time_unit", "ns");
  if (timing.gbps > 0) json.member("bytes_per_second", Measured{1e9 * timing.gbps});
  if (timing.operations != 0) {
    json.member("operations", timing.operations);
    json.member("gflops", Measured{timing.gflops});
  }
  if (timing.pack_ns > 0) json.member("pack_ns", Measured{timing.pack_ns});
  if (result.accuracy) json.member("max_ulp", Measured{result.swept().max_ulp});
  if (result.status == Status::mistrusted) {
    json.member("label", "mistrusted: " + result.reason);
  } else if (const std::string caveats = caveats_text(result); !caveats.empty()) {
    json.member("label", caveats);
  }
}

}  // namespace

void write_gbench(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  JsonWriter json(output);
  std::size_t families = 0;
  json.object([&] {
    json.key("context").object([&] { write_context(json, report.header); });
    json.key("benchmarks").array(report.results, [&](const Result& result) {
      if (result.timing) json.object([&] { write_benchmark(json, result, families++); });
    });
  });
  if (const std::size_t failed = tally(report.results).failed; failed != 0) {
    warn(fmt::format("{} has {}, which this format can't show", report.source, counted(failed, "failed result")));
  }
  if (families == 0) warn(report.source + " has no timings, so there are no rows; --mode=P or --mode=F takes them");
}

}  // namespace benchjit::driver
