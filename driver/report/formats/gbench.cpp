// A report as Google Benchmark's JSON, with each sample as a repetition.
#include <fmt/format.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/text.hpp"
#include "driver/report/analysis/statistics.hpp"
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
  json.member("cpu_scaling_enabled", false);
  json.key("caches").objects(
      std::array<std::pair<int, std::size_t>, 3>{{{1, caches.l1}, {2, caches.l2}, {3, caches.l3}}},
      [&](const auto& cache) {
        json.member("type", cache.first == 1 ? "Data" : "Unified");
        json.member("level", cache.first);
        json.member("size", cache.second);
      });
  json.member("library_build_type", "release");
}

// One for each sample or, if that is more than `most`, the medians of that many stretches of them.
std::vector<double> repetition_times(const Timing& timing, std::size_t most) {
  const std::vector<double>& samples = timing.samples_ns;
  if (samples.empty()) return {timing.median_ns};
  if (samples.size() <= most) return samples;
  const auto start = [&](std::size_t stretch) { return samples.data() + stretch * samples.size() / most; };
  std::vector<double> times(most);
  for (std::size_t stretch = 0; stretch < most; ++stretch) {
    times[stretch] = median_of({start(stretch), start(stretch + 1)});
  }
  return times;
}

// A large report has a million rows, so what they share is spelt once.
void write_repetitions(JsonWriter& json, const Result& result, std::span<const double> times, std::size_t family) {
  std::string name;
  append_json_string(name, result.id);
  std::string row = fmt::format(
      R"({{"name":{0},"family_index":{1},"per_family_instance_index":0,"run_name":{0},"run_type":"iteration","repetitions":{2},"threads":{3},"iterations":1,"time_unit":"ns",)",
      name, family, times.size(), result.threads);
  if (result.status == Status::failed) {
    append_json_string(row.append(R"("error_occurred":true,"error_message":)"), cause_text(result));
    row += ',';
  }
  const std::size_t shared = row.size();
  for (std::size_t repetition = 0; repetition < times.size(); ++repetition) {
    const std::string time = value_text(times[repetition]);
    row.resize(shared);
    row.append(R"("repetition_index":)").append(std::to_string(repetition));
    json.literal(row.append(R"(,"real_time":)").append(time).append(R"(,"cpu_time":)").append(time).append(1, '}'));
  }
}

}  // namespace

void write_gbench(Output& output, std::span<const Report> reports) {
  const Report& report = reports.back();
  JsonWriter json(output);
  // Google Benchmark's own comparison wants nine repetitions, and no reader wants gigabytes.
  const std::size_t most_repetitions = std::max<std::size_t>(10, 1'000'000 / (report.results.size() + 1));
  std::size_t families = 0;
  json.object([&] {
    json.key("context").object([&] { write_context(json, report.header); });
    json.key("benchmarks").array(report.results, [&](const Result& result) {
      if (result.status == Status::failed) {
        write_repetitions(json, result, std::array{0.0}, families++);
      } else if (result.timing) {
        write_repetitions(json, result, repetition_times(*result.timing, most_repetitions), families++);
      }
      output.flush_if_full();
    });
  });
  if (families == 0) warn(report.source + " has no timings, so there are no rows; --mode=P or --mode=F takes them");
}

}  // namespace benchjit::driver
