#include "driver/report/analysis/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "driver/base/vectors.hpp"
#include "driver/model/names.hpp"
#include "driver/report/analysis/merge.hpp"

namespace benchjit::driver {
namespace {

bool has_run(const Result& result) { return result.is_faultless() || result.status == Status::failed; }

bool was_checked(const Result& result) {
  return has_run(result) && result.status != Status::mistrusted && result.check.saw_values();
}

bool did_less(const Result& old, const Result& now) {
  if (!has_run(old) || now.status == Status::failed) return false;
  return !has_run(now) || (old.timing && !now.timing) || now.swept().inputs < old.swept().inputs ||
         (was_checked(old) && !was_checked(now));
}

// Whether `old` had an ISA audit and `now` doesn't. Our own kernels are always audited, so another backend isn't held
// to that. If `old` had any other violation, it may never have reached its audit.
bool lost_its_audit(const Result& old, const Result& now) {
  const bool was_reached = old.violations.empty() || old.violations.front().kind == ViolationKind::isa;
  const bool is_comparable = was_reached && (old.backend == now.backend || is_users_backend(old.backend));
  return is_comparable && old.isa_audited && !now.isa_audited;
}

bool is_less_checked(const Result& old, const Result& now) {
  if (now.status != Status::passed || !was_checked(old) || !was_checked(now)) return false;
  return weaker_of(old.check, now.check) != old.check || lost_its_audit(old, now);
}

bool is_less_accurate(const Result& old, const Result& now) {
  if (!old.accuracy || !now.accuracy) return false;
  const ErrorSummary before = old.swept();
  const ErrorSummary after = now.swept();
  return after.wrong > before.wrong || after.max_ulp > std::max(before.max_ulp, now.accuracy->bound_ulp);
}

std::string_view either_field(const Result& result, std::string_view first, std::string_view second) {
  return problem_field(result, problem_field(result, first).empty() ? second : first);
}

constexpr std::array<Choice<std::string_view (*)(const Result&)>, 5> groupings{{
    {"all", [](const Result&) { return std::string_view("all"); }},
    {"driver", [](const Result& result) { return std::string_view(result.driver); }},
    {"isa", [](const Result& result) { return std::string_view(result.isa); }},
    {"type", [](const Result& result) { return either_field(result, "sdt", "dt"); }},
    {"layout", [](const Result& result) { return either_field(result, "stag", "tag"); }},
}};

std::vector<GroupMean> group_means(std::span<const ResultPair> pairs, std::span<const Shift> shifts, double threshold) {
  std::map<std::pair<std::size_t, std::string_view>, std::vector<Shift>> groups;
  for (std::size_t by = 0; by < groupings.size(); ++by) {
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const std::string_view name = groupings[by].value(*pairs[pair].after);
      if (!name.empty()) groups[{by, name}].push_back(shifts[pair]);
    }
  }
  return each_of(groups, [&](const auto& group) {
    const auto& [key, members] = group;
    return GroupMean{groupings[key.first].name, std::string(key.second), members.size(),
                     judge_together(members, pairs.size(), groups.size(), threshold)};
  });
}

std::vector<std::string> comparison_warnings(const Report& before, const Report& after,
                                             std::span<const ResultPair> pairs) {
  std::vector<std::string> warnings;
  if (const std::string hosts = host_difference(before, after); !hosts.empty()) {
    warnings.push_back(hosts + " Times from different hosts say little about the code.");
  }
  for (const Report* report : {&before, &after}) {
    if (!report->complete) warnings.push_back(fmt::format("{} is incomplete.", report->source));
  }
  const auto threads_differ = [](const ResultPair& pair) { return pair.before->threads != pair.after->threads; };
  if (std::ranges::any_of(pairs, threads_differ)) warnings.emplace_back("The default thread counts differ.");
  if (pairs.empty()) warnings.emplace_back("No problem was timed on both sides.");
  return warnings;
}

}  // namespace

std::size_t Comparison::count(Verdict verdict) const {
  return static_cast<std::size_t>(
      std::ranges::count(timed, verdict, [](const ComparedPair& pair) { return pair.change.verdict; }));
}

std::size_t Comparison::slower_means() const {
  return static_cast<std::size_t>(
      std::ranges::count(means, Verdict::slower, [](const GroupMean& mean) { return mean.change.verdict; }));
}

bool Comparison::regressed() const {
  return !newly_failing.empty() || !less_accurate.empty() || count(Verdict::slower) != 0 || slower_means() != 0;
}

Conclusion Comparison::conclusion() const {
  if (regressed()) return Conclusion::regression;
  if (!still_failing.empty()) return Conclusion::still_failing;
  if (!less_checked.empty()) return Conclusion::weaker_check;
  if (lost_work()) return Conclusion::incomplete;
  const bool lacks_times = pairing == Pairing::paired && timed.empty();
  return lacks_times || count(Verdict::inconclusive) != 0 ? Conclusion::undecided : Conclusion::no_regression;
}

Comparison compare_reports(const Report& before, const Report& after, double threshold, Pairing pairing) {
  Comparison comparison;
  comparison.pairing = pairing;
  comparison.complete = before.complete && after.complete;
  comparison.threshold = threshold;
  comparison.mistrusted = results_with(Status::mistrusted, after.results);
  std::unordered_map<std::string_view, const Result*> unmatched(before.results.size());
  for (const Result& result : before.results) unmatched.emplace(result.id, &result);
  std::vector<ResultPair> pairs;
  for (const Result& now : after.results) {
    const auto found = unmatched.find(now.id);
    const Result* const old = found == unmatched.end() ? nullptr : found->second;
    const bool failed_before = old != nullptr && old->status == Status::failed;
    if (now.status == Status::failed && !failed_before) comparison.newly_failing.push_back(&now);
    if (now.status == Status::failed && failed_before) comparison.still_failing.push_back(&now);
    if (old == nullptr) {
      comparison.added.push_back(&now);
      continue;
    }
    if (is_less_checked(*old, now)) {
      comparison.less_checked.push_back({old, &now});
    } else if (failed_before && now.status == Status::passed && was_checked(now)) {
      comparison.fixed.push_back(&now);
    }
    if (!did_less(*old, now)) unmatched.erase(found);
    if (is_less_accurate(*old, now)) comparison.less_accurate.push_back({old, &now});
    if (is_measurable(*old) && is_measurable(now)) pairs.push_back({old, &now});
  }
  if (!comparison.added.empty() && comparison.added.size() == after.results.size() && !before.results.empty() &&
      comparison.newly_failing.empty()) {
    reject("{} and {} have no result in common: their first ids are {} and {}", before.source, after.source,
           excerpt(before.results[0].id), excerpt(after.results[0].id));
  }
  for (const Result& old : before.results) {
    if (has_run(old) && unmatched.contains(old.id)) comparison.missing.push_back(&old);
  }
  const std::vector<Shift> shifts =
      pairing == Pairing::paired ? shifts_between_paired_runs(pairs) : shifts_between_runs(pairs);
  comparison.timed = judge_each(pairs, shifts, threshold);
  comparison.means = group_means(pairs, shifts, threshold);
  comparison.warnings = comparison_warnings(before, after, pairs);
  return comparison;
}

std::vector<ComparedPair> judge_each(std::span<const ResultPair> pairs, std::span<const Shift> shifts,
                                     double threshold) {
  std::size_t next = 0;
  return each_of(pairs, [&](const ResultPair& pair) { return ComparedPair{pair, judge(shifts[next++], threshold)}; });
}

}  // namespace benchjit::driver
