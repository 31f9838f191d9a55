// Times against a baseline within one report, as plain data that points into it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/report/analysis/comparison.hpp"
#include "driver/report/text/target_key.hpp"

namespace benchjit::driver {

struct Baseline {
  std::string key;  // `isa`, `backend`, `threads`, or an option of the problems.
  std::string value;
};

// `isa=sse41`, `sdt=f32`. Throws std::invalid_argument.
Baseline parse_baseline(std::string_view text);

struct BaselineMean {
  TargetKey target;
  std::string value;  // Of the baseline's key.
  std::size_t problems;
  Change change;
};

// In each pair, `before` is the baseline or the older ISA.
struct Speedups {
  Baseline baseline;
  std::vector<ComparedPair> pairs;
  std::vector<BaselineMean> means;
  std::vector<ComparedPair> newer_isa_slower;
  std::vector<const Result*> failed;
  std::vector<const Result*> mistrusted;
  std::size_t unpaired = 0;  // Timed results whose problem has no timed baseline.
  bool lost_work = false;    // The report is incomplete, or has results that couldn't run.
};

// Throws std::invalid_argument if nothing failed and nothing can be set against the baseline.
Speedups find_speedups(const Report& report, const Baseline& baseline, double threshold);

}  // namespace benchjit::driver
