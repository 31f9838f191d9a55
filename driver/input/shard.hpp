// Divides a run among machines.
#pragma once

#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/report.hpp"

namespace benchjit::driver {

// A job's work with the cost that even the smallest has, in the units of Problem::work.
double cost_of(const Job& job);

// Keeps the shard's share of the jobs, in their order, and fills in its `selection`. The shares depend on the problems
// alone, and a problem that is listed twice has both its turns in one.
void keep_shard(std::vector<Job>& jobs, Shard& shard);

}  // namespace benchjit::driver
