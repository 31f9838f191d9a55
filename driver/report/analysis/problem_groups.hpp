// Gathers the results that differ only in where they ran.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "driver/model/result.hpp"
#include "driver/report/text/target_key.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {

struct ProblemGroup {
  std::string label;
  std::vector<const Result*> results;  // At most one for each target and value of `varied`.
};

// In order of first appearance. A problem that ran twice makes two groups. Results may also differ in the option
// `varied`, which the labels then leave out.
inline std::vector<ProblemGroup> group_by_problem(std::span<const Result> results, std::string_view varied = "") {
  struct Turns {
    std::vector<std::size_t> groups;
    std::map<std::pair<TargetKey, std::string_view>, std::size_t> taken;
  };
  std::vector<ProblemGroup> groups;
  std::unordered_map<std::string, Turns> turns_by_label;
  for (const Result& result : results) {
    auto& [label, turns] = *turns_by_label.try_emplace(problem_label(result, varied)).first;
    const std::size_t turn = turns.taken[{TargetKey(result), problem_field(result, varied)}]++;
    if (turn == turns.groups.size()) {
      turns.groups.push_back(groups.size());
      groups.push_back({label, {}});
    }
    groups[turns.groups[turn]].results.push_back(&result);
  }
  return groups;
}

}  // namespace benchjit::driver
