#include "driver/report/text/text_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "driver/base/text.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {
namespace {

std::pair<Colour, std::string_view> status_word(Status status) {
  switch (status) {
    case Status::passed: return {Colour::green, "PASSED"};
    case Status::failed: return {Colour::red, "FAILED"};
    case Status::skipped: return {Colour::yellow, "SKIPPED"};
    case Status::listed: break;
  }
  return {Colour::none, "LISTED"};
}

std::string detail_line(const Result& result) {
  std::string line =
      fmt::format("  impl {}, {}", printable(result.impl), counted(static_cast<std::size_t>(result.threads), "thread"));
  if (const auto& timing = result.timing) {
    line +=
        fmt::format(", median {} ({} to {}), {:.1f} GB/s, limit {}, created in {}", duration_text(timing->median_ns),
                    duration_text(timing->ci95_ns.low), duration_text(timing->ci95_ns.high), timing->gbps,
                    duration_text(timing->limit_ns), duration_text(timing->create_ns));
  }
  return line;
}

}  // namespace

TextReport::TextReport(Output& output, std::size_t first_index)
    : output_(output), palette_(output), at_terminal_(output.is_terminal()), first_index_(first_index) {}

void TextReport::add(const Result& result, const Settings& settings) {
  const std::size_t index = first_index_ + tally_.tests;
  const bool verbose = settings.verbosity > 0;
  add_status_line(result, index);
  if (verbose && !result.impl.empty()) output_.print("{}\n", detail_line(result));
  for (const std::string& line : finding_lines(result, verbose ? result.mismatches.first.size() : 3)) {
    output_.print("  {}\n", line);
  }
  if (result.timing) add_timing_line(result, *result.timing, settings, index);
  tally_.add(result.status);
  if (at_terminal_) targets_.add(result);
}

void TextReport::add_status_line(const Result& result, std::size_t index) {
  const auto [colour, word] = status_word(result.status);
  std::string& text = output_.buffer();
  text.append(fmt::format_int(index).c_str()).append(1, ':').append(palette_.paint(colour, word));
  if (result.status == Status::failed || result.status == Status::skipped) {
    text += fmt::format(" ({})", cause_text(result));
  }
  text.append(" (").append(fmt::format_int(std::lround(result.elapsed_ms)).c_str()).append(" ms) __REPRO: ");
  text.append(result.repro).append(1, '\n');
  output_.flush_if_full();
}

void TextReport::add_timing_line(const Result& result, const Timing& timing, const Settings& settings,
                                 std::size_t index) {
  if (!template_ || template_->text() != settings.perf_template) {
    template_.emplace(settings.perf_template);
    output_.print("Template entries: {}\n{}\n", template_->text(), template_->header());
  }
  output_.print("{}\n", template_->line(result, timing, index));
  total_min_ns_ += timing.min_ns;
  total_mean_ns_ += timing.mean_ns;
}

void TextReport::finish() {
  if (!targets_.empty()) output_.print("\n{}\n", plain_table(targets_.table()));
  output_.print("tests:{} passed:{} skipped:{} mistrusted:0 unimplemented:0 invalid_arguments:0 failed:{} listed:{}\n",
                tally_.tests, tally_.passed, tally_.skipped, tally_.failed, tally_.listed);
  if (template_) output_.print("total perf: min(ms):{:g} avg(ms):{:g}\n", total_min_ns_ / 1e6, total_mean_ns_ / 1e6);
  output_.flush();
}

}  // namespace benchjit::driver
