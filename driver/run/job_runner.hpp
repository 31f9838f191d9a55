// Takes jobs through their steps: create, audit, check, time and check again.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "driver/harness/activity.hpp"
#include "driver/harness/candidate.hpp"
#include "driver/harness/check/code_audit.hpp"
#include "driver/harness/recent_kernels.hpp"
#include "driver/harness/threads.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/harness/workspace.hpp"
#include "driver/model/driver.hpp"
#include "driver/run/preparation.hpp"

namespace benchjit::driver {

// The results of the targets that ended a worker in earlier attempts at a job, by their place among its targets.
using Casualties = std::map<std::size_t, Result>;

enum class Stepping : bool { forbidden, allowed };

class JobRunner {
 public:
  JobRunner(const Preparation& preparation, Activity& activity, Stepping stepping)
      : preparation_(preparation), activity_(activity), stepping_(stepping) {}

  // One result for each target.
  std::vector<Result> run(const Job& job, const Casualties& casualties);

 private:
  void run_steps(const Job& job, const Description& problem, std::unique_ptr<Trial>& trial,
                 std::vector<Candidate>& candidates);

  const Preparation& preparation_;
  Activity& activity_;
  Stepping stepping_;
  Workspace workspace_;
  Auditor auditor_;
  RecentKernels recent_kernels_;
  std::optional<ValuePools> values_;
  std::optional<BriefSpinning> brief_spinning_;
};

}  // namespace benchjit::driver
