#include "driver/report/text/screen_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t most_failures_shown = 10;
constexpr std::size_t most_mistrusted_shown = 3;

// Rows are printed as they come, so the widths are fixed.
constexpr std::string_view timing_row = "{:>9} {:>9} {:>7}{} {:>8} {:>14}  {}\n";

std::string spread_text(const Timing& timing) {
  if (!timing.has_interval()) return "unknown";
  const double spread = std::max(timing.ci95_ns.high - timing.median_ns, timing.median_ns - timing.ci95_ns.low);
  // Show at least 0.1%: samples that all fall on one tick of the clock agree, but aren't exact.
  return spread < timing.median_ns ? fmt::format("+-{:.1f}%", std::max(100 * spread / timing.median_ns, 0.1)) : "wide";
}

}  // namespace

bool ScreenSummary::prints(std::span<const Result> results) const {
  return std::ranges::any_of(results, [](const Result& result) {
    return result.status == Status::failed || result.status == Status::mistrusted || result.timing;
  });
}

void ScreenSummary::add(std::span<const Result> results, const Description& /*problem*/, const Settings& /*settings*/) {
  for (const Result& result : results) {
    if (result.status == Status::failed) add_failure(result);
    if (result.status == Status::mistrusted) add_mistrusted(result);
  }
  if (std::ranges::any_of(results, [](const Result& result) { return result.timing.has_value(); }))
    add_timings(results);
}

void ScreenSummary::add_failure(const Result& result) {
  if (++failures_ > most_failures_shown) return;
  has_printed_ = true;
  output_.print("{} {}\n", palette_.paint(Colour::red, "FAILED"), repro_command(result));
  if (result.violations.empty()) output_.print("  {}\n", printable(result.reason));
  for (const std::string& line : finding_lines(result, 2)) output_.print("  {}\n", line);
}

void ScreenSummary::add_mistrusted(const Result& result) {
  if (++mistrusted_ > most_mistrusted_shown) return;
  has_printed_ = true;
  output_.print("{} {}\n  {}\n", palette_.paint(Colour::yellow, "MISTRUSTED"), repro_command(result),
                cause_text(result));
}

void ScreenSummary::add_timings(std::span<const Result> results) {
  // The first matmul adds a column, so the heading is printed again.
  const bool adds_gflops = !shows_gflops_ && std::ranges::any_of(results, [](const Result& result) {
    return result.timing && result.timing->operations != 0;
  });
  shows_gflops_ |= adds_gflops;
  const auto gflops_cell = [&](std::string_view text) { return shows_gflops_ ? fmt::format(" {:>8}", text) : ""; };
  if (timed_problems_++ == 0 || adds_gflops) {
    output_.print(timing_row, "median", "interval", "GB/s", gflops_cell("GFLOP/s"), "x limit", "speed", "on");
  }
  has_printed_ = true;
  std::set<TargetKey> targets;
  for (const Result& result : results) targets.emplace(result);
  if (results.size() > 1) output_.print("{}\n", printable(short_label(results.front())));
  const Timing* first = nullptr;
  for (const Result& result : results) {
    if (!result.timing) continue;
    const Timing& timing = *result.timing;
    std::string on = target_name(TargetKey(result), targets);
    if (results.size() == 1) on += ": " + short_label(result);
    if (timing.pack_ns > 0) on += ", packed in " + duration_text(timing.pack_ns);
    if (timing.packed_stayed_warm) on += fmt::format("; {}", warm_remark);
    output_.print(timing_row, duration_text(timing.median_ns), spread_text(timing), figure_text(timing.gbps, 1),
                  gflops_cell(figure_text(timing.gflops, 1)), figure_text(times_the_limit(timing), 2),
                  first == nullptr ? "" : speed_text(timing.median_ns, first->median_ns), printable(on));
    if (first == nullptr && result.backend == results.front().backend) first = &timing;
  }
}

void ScreenSummary::add_table(const Table& table, std::string_view caption) {
  if (table.rows.empty()) return;
  if (std::exchange(has_printed_, true)) output_.write("\n");
  if (!caption.empty()) output_.print("{}:\n", caption);
  output_.write(plain_table(table));
}

void ScreenSummary::finish(const Tally& tally, const Summary& summary) {
  const auto count_the_rest = [&](std::size_t count, std::size_t shown, std::string_view noun) {
    if (count <= shown) return;
    output_.print("... and {}; --display=lines or --json=FILE gives them all.\n", counted(count - shown, noun));
  };
  count_the_rest(failures_, most_failures_shown, "more failure");
  count_the_rest(mistrusted_, most_mistrusted_shown, "more mistrusted result");
  add_table(summary.accuracies());
  if (timed_problems_ > 1) add_table(summary.means(), means_caption);
  if (timed_problems_ == 0) add_table(summary.counts());
  add_table(summary.skips(4));
  output_.write("\n");
  if (const std::string totals = summary.weighted_totals(); !totals.empty()) output_.print("{}\n", printable(totals));
  Colour colour = tally.mistrusted == 0 ? Colour::green : Colour::yellow;
  if (tally.failed != 0 || tally.missing != 0) colour = Colour::red;
  output_.print("{}\n", palette_.paint(colour, tally_text(tally)));
  output_.flush();
}

}  // namespace benchjit::driver
