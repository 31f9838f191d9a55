// Finds the problems on which the first backend is furthest behind the others, or furthest from the limit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/explore/attempts.hpp"
#include "driver/report/text/table.hpp"

namespace benchjit::driver {

struct Laggard {
  Draft draft;
  Job job;
  double ns;
  double best_ns;
  std::string best;   // A backend, or the limit.
  std::string repro;  // A command that times both.

  double lag() const { return ns / best_ns; }
};

// The lag on the ISA and thread count where it is worst. Empty unless both sides were timed.
std::optional<Laggard> laggard_of(const Attempt& attempt, const Attempts& attempts);

// Keeps the `count` worst, sorted with the worst first.
void keep_worst(std::vector<Laggard>& laggards, std::size_t count);

Table laggard_table(const std::vector<Laggard>& laggards);

}  // namespace benchjit::driver
