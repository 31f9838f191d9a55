// Gathers the results that differ only in where they ran.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

struct ProblemGroup {
  std::string label;
  std::vector<const Result*> results;  // At most one for each ISA, backend and thread count, and value of that option.
};

// In order of first appearance. A problem that ran twice makes two groups. Results may also differ in the option
// `varied`, which the labels then leave out.
std::vector<ProblemGroup> group_by_problem(std::span<const Result> results, std::string_view varied = "");

}  // namespace benchjit::driver
