// A job while a worker runs it: what its steps share, and the state of each of its targets.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/stopwatch.hpp"
#include "driver/harness/activity.hpp"
#include "driver/harness/workspace.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

struct Candidate {
  std::size_t index;  // Among the job's targets.
  Target target;
  Result result;
  std::unique_ptr<Kernel> kernel = nullptr;
  std::vector<Instructions> code{};  // The kernel's.
  double create_ns = 0;
  double pack_ns = 0;
  std::optional<std::string> mistrust{};  // It doesn't keep the later steps from finding a fault.

  // Whether the next step should take it.
  bool in_the_running() const { return result.status == Status::passed; }

  void skip(std::string reason) { result.conclude(Status::skipped, std::move(reason)); }
  void miss(std::string reason) {
    skip(std::move(reason));
    result.missing = true;
  }
  void fail(std::string reason) { result.conclude(Status::failed, std::move(reason)); }

  // After the last step.
  void settle() {
    if (in_the_running() && mistrust) result.conclude(Status::mistrusted, *mistrust);
  }

  void record(Findings findings) { record_findings(result, std::move(findings)); }

  // Runs the backend's own code: a crash, a hang or an exception in it is this candidate's failure. Says whether it
  // came to its end.
  template <class Action>
  bool attempt(Activity& activity, Phase phase, const Action& action) {
    activity.enter(phase, {index, target.backend, result, code});
    bool has_ended = false;
    try {
      action();
      has_ended = true;
    } catch (const Declined& declined) {
      result.isa = declined.isa_used.value_or(result.isa);
      skip(declined.what());
    } catch (const std::exception& error) {
      fail(error.what());
    }
    activity.leave();
    return has_ended;
  }
};

using Candidates = std::vector<Candidate*>;

inline std::size_t most_of(std::size_t (Kernel::*bytes)() const, const Candidates& candidates) {
  std::size_t most = 0;
  for (const Candidate* candidate : candidates) most = std::max(most, (*candidate->kernel.*bytes)());
  return most;
}

struct JobContext {
  const Settings& settings;
  Trial& trial;
  std::vector<Tensor> tensors;
  std::uint64_t seed;
  Workspace& workspace;
  Activity& activity;
  bool may_step;  // A debugger takes the traps for its own.
};

}  // namespace benchjit::driver
