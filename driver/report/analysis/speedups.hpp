// Speed-ups over a baseline within one report, as plain data that points into it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "driver/report/analysis/comparison.hpp"
#include "driver/report/text/target_summary.hpp"

namespace benchjit::driver {

enum class Axis : std::uint8_t { isa, backend, threads };

inline constexpr std::array<Choice<Axis>, 3> axis_names{{
    {"isa", Axis::isa},
    {"backend", Axis::backend},
    {"threads", Axis::threads},
}};

struct Baseline {
  Axis axis;
  std::string value;
};

// `isa=sse41`. Throws std::invalid_argument.
Baseline parse_baseline(std::string_view text);

// In each pair, `before` is the baseline or the older ISA.
struct Speedups {
  std::string baseline;
  std::vector<ComparedPair> pairs;
  std::map<TargetKey, GeometricMean> means;
  std::vector<ComparedPair> newer_isa_slower;
  std::size_t unpaired = 0;  // Timed results whose problem has no timed baseline.
};

// Throws std::invalid_argument if nothing can be set against the baseline.
Speedups find_speedups(const Report& report, const Baseline& baseline, double threshold);

}  // namespace benchjit::driver
