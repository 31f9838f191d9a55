// Plans all the steps of a computation as one routine, which reads each row from memory once.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// Returns the name of the method. It plans nothing, and returns nothing, where the steps are better taken one at a
// time: if there are no rows, too few for the threads, or only one pass over rows that lie awkwardly.
std::optional<std::string_view> plan_rowwise(Planning& planning, const std::vector<Step>& steps);

}  // namespace benchjit::engine
