// After a failure of values alone: on which kinds of data the kernel is wrong, and with what allowances it passes.
#pragma once

#include "driver/harness/check/pass_runner.hpp"

namespace benchjit::driver {

// `failed` is the pass that the candidate failed. Any other kind of result is left as it is.
void diagnose(const JobContext& job, PassRunner& runner, const CheckTerms& terms, const PassPlan& failed,
              Candidate& candidate);

}  // namespace benchjit::driver
