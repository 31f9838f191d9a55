#include "driver/report/analysis/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "driver/base/statistics.hpp"
#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"
#include "driver/model/findings.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

// Notes about gaps start with these, so that a later merge can tell which gaps more shards would fill.
constexpr std::string_view missing_mark = "Missing ";
constexpr std::string_view interrupted_mark = "Incomplete: ";

int precedence(const Result& result) {
  switch (result.status) {
    case Status::failed: return 7;
    case Status::mistrusted: return 6;
    case Status::passed:
      if (result.timing) return 5;
      return result.check.saw_values() ? 4 : 3;
    case Status::skipped: return result.missing ? 1 : 2;
    case Status::listed: break;
  }
  return 0;
}

void pool_timing(Timing& into, const Timing& other) {
  into.runs = into.each_run();
  const std::size_t before = into.runs.size();
  for (const RunTiming& run : other.each_run()) {
    // Ignore a run that is given twice, which would look like two that agree perfectly.
    const auto is_same = [&](const RunTiming& held) {
      return held.median_ns == run.median_ns && held.limit_ns == run.limit_ns;
    };
    if (std::ranges::none_of(into.runs, is_same)) into.runs.push_back(run);
  }
  if (into.runs.size() == before) return;
  const double weight = static_cast<double>(into.runs.size() - before) / static_cast<double>(into.runs.size());
  into.min_ns = std::min(into.min_ns, other.min_ns);
  into.mean_ns = std::lerp(into.mean_ns, other.mean_ns, weight);
  into.create_ns = std::lerp(into.create_ns, other.create_ns, weight);
  into.pack_ns = std::lerp(into.pack_ns, other.pack_ns, weight);
  into.packed_stayed_warm |= other.packed_stayed_warm;
  into.samples_ns.insert(into.samples_ns.end(), other.samples_ns.begin(), other.samples_ns.end());
}

// Each run counts once, however many samples it took, and the interval spans the differences between runs.
void summarise_runs(Timing& timing, StudentBounds& bounds) {
  std::vector<double> medians = each_of(timing.runs, &RunTiming::median_ns);
  const double median = median_of(medians);
  if (!(std::ranges::min(medians) > 0 && timing.median_ns > 0)) return;
  for (double& value : medians) value = std::log(value);
  const int degrees = static_cast<int>(medians.size()) - 1;
  const double spread =
      std::exp(bounds.at(degrees) * std::sqrt(deviation_products(medians, medians) / degrees / (degrees + 1)));
  timing.gbps *= timing.median_ns / median;
  timing.gflops *= timing.median_ns / median;
  timing.median_ns = median;
  timing.ci95_ns = {median / spread, median * spread};
  timing.limit_ns = median_of(each_of(timing.runs, &RunTiming::limit_ns));
}

void join_result(Result& into, Result other, const std::string& source) {
  if (into.timing && other.timing && into.threads != other.threads) {
    reject(
        "{} timed {} on {} threads, and an earlier report on {}; name the count with --threads, and such "
        "runs stay apart",
        source, excerpt(other.id), other.threads, into.threads);
  }
  std::optional<Timing> timing = into.timing ? into.timing : other.timing;
  if (into.timing && other.timing) pool_timing(*timing, *other.timing);
  const bool both_passed_a_check =
      into.is_faultless() && other.is_faultless() && into.check.saw_values() && other.check.saw_values();
  const Check weaker = weaker_of(into.check, other.check);
  const bool both_were_audited = into.isa_audited && other.isa_audited;
  const auto rank = [](const Result& result) { return std::pair(precedence(result), result.accuracy.has_value()); };
  if (rank(other) > rank(into)) std::swap(into, other);
  if (both_passed_a_check) {
    into.check = weaker;
    into.isa_audited = both_were_audited;
  }
  if (into.is_faultless()) into.timing = std::move(timing);
  // A sweep also runs one ordinary problem, whose result has no accuracy if it is alone in its shard. `into` already
  // includes that problem if it has compared more values than it has swept.
  const bool lacks_usual_job = into.accuracy && into.mismatches.compared <= into.swept().inputs;
  if (other.accuracy || lacks_usual_job) join_sweep(into, std::move(other));
}

// If so, an id that both reports have belongs to a sweep, and they hold different parts of it.
bool are_different_shards_of_one_run(const ReportHeader& a, const ReportHeader& b) {
  for (const Shard& one : a.shards) {
    for (const Shard& other : b.shards) {
      if (one.selection != other.selection || one.count != other.count || one.index == other.index) return false;
    }
  }
  return !a.shards.empty() && !b.shards.empty();
}

// Parts of a sweep that one shard skipped and no repeated run made up for. The other shards' passes mustn't hide them.
std::vector<Result> lost_parts(std::span<const Report> reports) {
  std::unordered_multimap<std::string_view, const ReportHeader*> ran_in;
  for (const Report& report : reports) {
    for (const Result& result : report.results) {
      if (result.is_faultless()) ran_in.emplace(result.id, &report.header);
    }
  }
  std::vector<Result> lost;
  for (const Report& report : reports) {
    const auto is_other_part = [&](const auto& run) {
      return are_different_shards_of_one_run(report.header, *run.second);
    };
    for (const Result& result : report.results) {
      if (result.status != Status::skipped) continue;
      const auto [first, end] = ran_in.equal_range(result.id);
      if (first != end && std::all_of(first, end, is_other_part)) lost.push_back(result);
    }
  }
  return lost;
}

std::vector<Result> join_results(std::vector<Report>& reports) {
  const std::vector<Result> lost = lost_parts(reports);
  std::vector<Result> results;
  std::unordered_map<std::string, std::size_t> places;
  for (Report& report : reports) {
    for (Result& result : report.results) {
      const auto [place, is_new] = places.try_emplace(result.id, results.size());
      if (is_new) {
        results.push_back(std::move(result));
      } else {
        join_result(results[place->second], std::move(result), report.source);
      }
    }
    report.results = std::vector<Result>();
  }
  for (const Result& part : lost) {
    Result& whole = results[places.at(part.id)];
    if (whole.status == Status::failed) continue;
    whole.conclude(part.status, part.reason);
    whole.missing |= part.missing;
  }
  StudentBounds bounds(0.05);
  for (Result& result : results) {
    if (!result.timing) continue;
    if (result.timing->runs.size() > 1) {
      summarise_runs(*result.timing, bounds);
    } else {
      result.timing->runs.clear();
    }
  }
  return results;
}

// Notes on the shards that are missing. A sharded run may be given several times, as repeats or on several ISAs, and
// then every shard must appear equally often.
std::vector<std::string> missing_shards(const std::vector<Shard>& shards) {
  std::map<std::pair<std::string, int>, std::map<int, int>> copies_by_run;
  for (const Shard& shard : shards) ++copies_by_run[{shard.selection, shard.count}][shard.index];
  std::vector<std::string> notes;
  for (auto& [run, copies] : copies_by_run) {
    int most = 0;
    for (const auto& entry : copies) most = std::max(most, entry.second);
    std::vector<std::string> missing;
    for (int index = 1; index <= run.second; ++index) {
      if (copies[index] < most) missing.push_back(fmt::format("{}/{}", index, run.second));
    }
    if (missing.empty()) continue;
    notes.push_back(fmt::format("{}shard {}{}{}.", missing_mark, fmt::join(missing, ", "),
                                most > 1 ? fmt::format(": others are there {} times", most) : "",
                                copies_by_run.size() > 1
                                    ? "; the reports aren't all shards of the same problems, ISAs, backends and mode"
                                    : ""));
  }
  return notes;
}

bool marks_gap(const std::string& note) { return note.starts_with(missing_mark) || note.starts_with(interrupted_mark); }

}  // namespace

Report merge_reports(std::vector<Report> reports) {
  Report merged;
  merged.header = reports.front().header;
  std::vector<Shard>& shards = merged.header.shards;
  shards.clear();
  for (const Report& report : reports) {
    shards.insert(shards.end(), report.header.shards.begin(), report.header.shards.end());
    for (const std::string& note : report.notes) {
      if (!note.starts_with(missing_mark)) add_once(merged.notes, note);
    }
    if (!report.complete && std::ranges::none_of(report.notes, marks_gap)) {
      add_once(merged.notes, fmt::format("{}{} is from a run that was interrupted, or stopped by --fail-fast.",
                                         interrupted_mark, report.source));
    }
    if (const std::string hosts = host_difference(reports.front(), report); !hosts.empty())
      add_once(merged.notes, hosts);
  }
  for (const std::string& note : missing_shards(shards)) merged.notes.push_back(note);
  merged.complete = std::ranges::none_of(merged.notes, marks_gap);
  merged.results = join_results(reports);
  return merged;
}

std::string host_difference(const Report& a, const Report& b) {
  const Host& first = a.header.host;
  const Host& second = b.header.host;
  const auto caches = [](const Host& host) { return std::tie(host.caches.l1, host.caches.l2, host.caches.l3); };
  if (first.cpu == second.cpu && first.cores == second.cores && caches(first) == caches(second)) return "";
  return fmt::format("The hosts differ{}: {} is from {}, and {} from {}.",
                     host_text(first) == host_text(second) ? " in their caches" : "", a.source, host_text(first),
                     b.source, host_text(second));
}

}  // namespace benchjit::driver
