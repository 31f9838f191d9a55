#include "driver/report/analysis/speedups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <stdexcept>

#include "driver/base/isa_names.hpp"
#include "driver/report/analysis/problem_groups.hpp"

namespace benchjit::driver {
namespace {

std::string value_on(Axis axis, const Result& result) {
  return axis == Axis::isa ? result.isa : axis == Axis::backend ? result.backend : std::to_string(result.threads);
}

bool is_baseline(const Baseline& baseline, const Result& result) {
  return equal_ignoring_case(value_on(baseline.axis, result), baseline.value);
}

// The baseline that differs from the result in nothing else. A peer runs at one ISA of its own naming, so against a
// backend another ISA will do where there is no choice.
const Result* baseline_for(const Result& result, const ProblemGroup& group, const Baseline& baseline) {
  std::vector<const Result*> on_other_isas;
  for (const Result* other : group.results) {
    const auto agrees = [&](Axis axis) {
      return axis == baseline.axis || value_on(axis, *other) == value_on(axis, result);
    };
    if (!is_baseline(baseline, *other) || !agrees(Axis::backend) || !agrees(Axis::threads)) continue;
    if (agrees(Axis::isa)) return other;
    on_other_isas.push_back(other);
  }
  return baseline.axis == Axis::backend && on_other_isas.size() == 1 ? on_other_isas[0] : nullptr;
}

const Result* fastest_on_older_isa(const Result& result, const ProblemGroup& group) {
  const auto isa = find_isa(result.isa);
  const Result* fastest = nullptr;
  for (const Result* other : group.results) {
    if (other->backend != result.backend || other->threads != result.threads) continue;
    const auto other_isa = find_isa(other->isa);
    if (!other_isa || other_isa >= isa) continue;
    if (fastest == nullptr || other->timing->median_ns < fastest->timing->median_ns) fastest = other;
  }
  return fastest;
}

[[noreturn]] void refuse_baseline(const Report& report, const Baseline& baseline) {
  std::set<std::string> values;
  for (const Result& result : report.results) {
    if (is_measurable(result)) values.insert(printable(value_on(baseline.axis, result)));
  }
  if (values.empty()) throw std::invalid_argument(report.source + " has no timings; --mode=P or --mode=F takes them");
  const std::vector<std::string_view> names(values.begin(), values.end());
  throw std::invalid_argument(fmt::format("{} has no problem timed both with {} {}{} and with another; it has {}",
                                          report.source, name_in(axis_names, baseline.axis), excerpt(baseline.value),
                                          values.contains(baseline.value) ? "" : suggestion(baseline.value, names),
                                          fmt::join(names, ", ")));
}

}  // namespace

Baseline parse_baseline(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) refuse_value("--baseline", text, "isa=NAME, backend=NAME or threads=N");
  return {parse_named("kind of baseline", text.substr(0, equals), axis_names).value,
          std::string(text.substr(equals + 1))};
}

Speedups find_speedups(const Report& report, const Baseline& baseline, double threshold) {
  Speedups speedups;
  speedups.baseline = fmt::format("{}={}", name_in(axis_names, baseline.axis), baseline.value);
  std::vector<ResultPair> pairs;
  std::vector<ResultPair> isa_pairs;
  for (ProblemGroup& group : group_by_problem(report.results)) {
    std::erase_if(group.results, [](const Result* result) { return !is_measurable(*result); });
    for (const Result* result : group.results) {
      if (const Result* older = fastest_on_older_isa(*result, group)) isa_pairs.push_back({older, result});
      if (is_baseline(baseline, *result)) continue;
      if (const Result* base = baseline_for(*result, group, baseline)) {
        pairs.push_back({base, result});
      } else {
        ++speedups.unpaired;
      }
    }
  }
  if (pairs.empty()) refuse_baseline(report, baseline);
  speedups.pairs = judge_each(pairs, shifts_within_run(pairs), threshold);
  for (const ComparedPair& pair : speedups.pairs) {
    speedups.means[TargetKey(*pair.results.after)].add(1 / pair.change.ratio);
  }
  speedups.newer_isa_slower = judge_each(isa_pairs, shifts_within_run(isa_pairs), threshold);
  std::erase_if(speedups.newer_isa_slower,
                [](const ComparedPair& pair) { return pair.change.verdict != Verdict::slower; });
  return speedups;
}

}  // namespace benchjit::driver
