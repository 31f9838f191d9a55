// Takes jobs through their stages, inside a worker: create, audit, check and time.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "driver/harness/activity.hpp"
#include "driver/harness/candidate.hpp"
#include "driver/harness/plugin.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/harness/workspace.hpp"
#include "driver/model/driver.hpp"
#include "driver/run/brief_spinning.hpp"

namespace benchjit::driver {

// The results of the targets that ended a worker in earlier attempts at a job, by their place among its targets.
using Casualties = std::map<std::size_t, Result>;

class JobRunner {
 public:
  JobRunner(const Plugins& plugins, Activity& activity) : plugins_(plugins), activity_(activity) {}

  // One result for each target.
  std::vector<Result> run(const Job& job, const Casualties& casualties);

 private:
  void run_stages(const Job& job, std::unique_ptr<Trial>& trial, std::vector<Candidate>& candidates);

  const Plugins& plugins_;
  Activity& activity_;
  Workspace workspace_;
  std::optional<ValuePools> values_;
  std::optional<BriefSpinning> brief_spinning_;
};

}  // namespace benchjit::driver
