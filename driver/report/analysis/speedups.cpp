#include "driver/report/analysis/speedups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "driver/base/isa_names.hpp"
#include "driver/base/vectors.hpp"
#include "driver/report/analysis/problem_groups.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<std::string_view, 3> target_keys{"isa", "backend", "threads"};

std::string value_on(std::string_view key, const Result& result) {
  if (key == "isa") return result.isa;
  if (key == "backend") return result.backend;
  if (key == "threads") return std::to_string(result.threads);
  const std::string_view value = problem_field(result, key);
  return std::string(value.empty() ? "none" : value);
}

// As in the options themselves, `f32` stands for `f32:f32`, and `abx` for `abx:any`.
bool is_baseline(const Baseline& baseline, const Result& result) {
  const std::string value = value_on(baseline.key, result);
  const auto is_named = [&](std::string_view part) { return equal_ignoring_case(part, baseline.value); };
  const std::vector<std::string_view> parts = split(value, ':');
  return is_named(value) || (is_named(parts.front()) && std::ranges::all_of(parts, [&](std::string_view part) {
                               return is_named(part) || part == "any";
                             }));
}

// The baseline result that differs from this one in nothing else. A peer runs on a single ISA of its own choosing, so a
// backend baseline may have another ISA if it has only one.
const Result* baseline_for(const Result& result, const ProblemGroup& group, const Baseline& baseline) {
  std::vector<const Result*> on_other_isas;
  for (const Result* other : group.results) {
    const auto agrees = [&](std::string_view key) {
      return key == baseline.key || value_on(key, *other) == value_on(key, result);
    };
    if (!is_baseline(baseline, *other) || !agrees("backend") || !agrees("threads")) continue;
    if (agrees("isa")) return other;
    on_other_isas.push_back(other);
  }
  return baseline.key == "backend" && on_other_isas.size() == 1 ? on_other_isas[0] : nullptr;
}

const Result* fastest_on_older_isa(const Result& result, const ProblemGroup& group, std::string_view varied) {
  const auto isa = find_isa(result.isa);
  const Result* fastest = nullptr;
  for (const Result* other : group.results) {
    if (other->backend != result.backend || other->threads != result.threads) continue;
    if (problem_field(*other, varied) != problem_field(result, varied)) continue;
    const auto other_isa = find_isa(other->isa);
    if (!other_isa || other_isa >= isa) continue;
    if (fastest == nullptr || other->timing->median_ns < fastest->timing->median_ns) fastest = other;
  }
  return fastest;
}

[[noreturn]] void refuse_baseline(const Report& report, const Baseline& baseline) {
  std::set<std::string> values;
  for (const Result& result : report.results) {
    if (is_measurable(result)) values.insert(printable(value_on(baseline.key, result)));
  }
  if (values.empty()) throw std::invalid_argument(report.source + " has no timings; --mode=P or --mode=F takes them");
  const std::vector<std::string_view> names(values.begin(), values.end());
  reject("{} has no problem timed both with {} {}{} and with another; it has {}", report.source,
         printable(baseline.key), excerpt(baseline.value),
         values.contains(baseline.value) ? "" : suggestion(baseline.value, names), fmt::join(names, ", "));
}

void require_known_key(const Report& report, std::string_view key) {
  std::set<std::string_view> keys(target_keys.begin(), target_keys.end());
  for (const Result& result : report.results) {
    for (const auto& field : result.problem) keys.insert(field.first);
  }
  keys.erase("desc");
  keys.erase("name");
  if (!keys.contains(key)) refuse_name("kind of baseline", key, std::vector(keys.begin(), keys.end()));
}

std::vector<BaselineMean> baseline_means(std::span<const ResultPair> pairs, std::span<const Shift> shifts,
                                         std::string_view key, double threshold) {
  std::map<std::pair<TargetKey, std::string>, std::vector<Shift>> groups;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    groups[{TargetKey(*pairs[pair].after), value_on(key, *pairs[pair].after)}].push_back(shifts[pair]);
  }
  return each_of(groups, [&](const auto& group) {
    const auto& [on, members] = group;
    return BaselineMean{on.first, on.second, members.size(),
                        judge_together(members, members.size(), groups.size(), threshold)};
  });
}

}  // namespace

Baseline parse_baseline(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    refuse_value("--baseline", text, "isa=NAME, backend=NAME, threads=N or a problem's option, such as sdt=f32");
  }
  return {lower_case(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

Speedups find_speedups(const Report& report, const Baseline& baseline, double threshold) {
  require_known_key(report, baseline.key);
  Speedups speedups;
  speedups.baseline = baseline;
  speedups.lost_work = !report.complete || tally(report.results).missing != 0;
  speedups.failed = results_with(Status::failed, report.results);
  speedups.mistrusted = results_with(Status::mistrusted, report.results);
  std::vector<ResultPair> pairs;
  std::vector<ResultPair> isa_pairs;
  for (ProblemGroup& group : group_by_problem(report.results, baseline.key)) {
    std::erase_if(group.results, [](const Result* result) { return !is_measurable(*result); });
    for (const Result* result : group.results) {
      if (const Result* older = fastest_on_older_isa(*result, group, baseline.key))
        isa_pairs.push_back({older, result});
      if (is_baseline(baseline, *result)) continue;
      if (const Result* base = baseline_for(*result, group, baseline)) {
        pairs.push_back({base, result});
      } else {
        ++speedups.unpaired;
      }
    }
  }
  if (pairs.empty() && speedups.failed.empty()) refuse_baseline(report, baseline);
  const std::vector<Shift> shifts = shifts_within_run(pairs);
  speedups.pairs = judge_each(pairs, shifts, threshold);
  speedups.means = baseline_means(pairs, shifts, baseline.key, threshold);
  speedups.newer_isa_slower = judge_each(isa_pairs, shifts_within_run(isa_pairs), threshold);
  std::erase_if(speedups.newer_isa_slower,
                [](const ComparedPair& pair) { return pair.change.verdict != Verdict::slower; });
  return speedups;
}

}  // namespace benchjit::driver
