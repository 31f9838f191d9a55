// The lines that a run prints, which are benchdnn's.
#pragma once

#include <cstddef>
#include <optional>

#include "driver/base/output.hpp"
#include "driver/model/perf_template.hpp"
#include "driver/model/settings.hpp"
#include "driver/report/text/target_summary.hpp"
#include "driver/report/text/terminal.hpp"

namespace benchjit::driver {

class TextReport {
 public:
  TextReport(Output& output, std::size_t first_index);

  void add(const Result& result, const Settings& settings);
  void finish();

  const Tally& tally() const { return tally_; }

 private:
  void add_status_line(const Result& result, std::size_t index);
  void add_timing_line(const Result& result, const Timing& timing, const Settings& settings, std::size_t index);

  Output& output_;
  Palette palette_;
  bool at_terminal_;
  std::size_t first_index_;
  Tally tally_;
  TargetSummary targets_;
  std::optional<PerfTemplate> template_;
  double total_min_ns_ = 0;
  double total_mean_ns_ = 0;
};

}  // namespace benchjit::driver
