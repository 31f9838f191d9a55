// A run's text as benchdnn's scripts expect it: a line for each result.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/model/perf_template.hpp"
#include "driver/report/text/run_text.hpp"
#include "driver/report/text/terminal.hpp"

namespace benchjit::driver {

class ResultLines final : public RunText {
 public:
  ResultLines(Output& output, std::size_t first_index, bool lists_failures);

  void add(std::span<const Result> results, const Description& problem, const Settings& settings) override;
  void finish(const Tally& tally, const Summary& summary) override;
  bool prints(std::span<const Result> /*results*/) const override { return true; }

 private:
  void add_one(const Result& result, const Settings& settings);
  void add_status_line(const Result& result);
  void add_timing_line(const Result& result, const Description& problem, const Settings& settings);
  void list_failures(std::size_t count);

  Output& output_;
  Palette palette_;
  std::size_t index_;
  bool lists_failures_;
  std::vector<std::string> first_failures_;
  std::optional<PerfTemplate> template_;
  double total_min_ns_ = 0;
  double total_mean_ns_ = 0;
};

}  // namespace benchjit::driver
