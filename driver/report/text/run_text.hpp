// What a run prints.
#pragma once

#include <memory>
#include <span>

#include "driver/base/output.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/report.hpp"
#include "driver/report/text/summary.hpp"

namespace benchjit::driver {

class RunText {
 public:
  virtual ~RunText() = default;

  // Takes the results of one job.
  virtual void add(std::span<const Result> results, const Description& problem, const Settings& settings) = 0;
  virtual void finish(const Tally& tally, const Summary& summary) = 0;

  // Whether `add` would print anything, so that a progress line must make way.
  virtual bool prints(std::span<const Result> results) const = 0;
};

// A line for each result, as benchdnn's scripts expect.
std::unique_ptr<RunText> result_lines(Output& output, std::size_t first_index, bool lists_failures);

}  // namespace benchjit::driver
