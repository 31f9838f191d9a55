// A run's text for a person: failures and timings as they come, and then a few short tables.
#pragma once

#include <cstddef>

#include "driver/base/output.hpp"
#include "driver/report/text/run_text.hpp"
#include "driver/report/text/terminal.hpp"

namespace benchjit::driver {

class ScreenSummary final : public RunText {
 public:
  explicit ScreenSummary(Output& output) : output_(output), palette_(output) {}

  void add(std::span<const Result> results, const Description& problem, const Settings& settings) override;
  void finish(const Tally& tally, const Summary& summary) override;
  bool prints(std::span<const Result> results) const override;

 private:
  void add_failure(const Result& result);
  void add_mistrusted(const Result& result);
  void add_timings(std::span<const Result> results);
  void add_table(const Table& table, std::string_view caption = "");

  Output& output_;
  Palette palette_;
  std::size_t failures_ = 0;
  std::size_t mistrusted_ = 0;
  std::size_t timed_problems_ = 0;
  bool shows_gflops_ = false;
  bool has_printed_ = false;
};

}  // namespace benchjit::driver
