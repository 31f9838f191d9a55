// A job while a worker runs it: what its stages share, and the state of each of its targets.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "driver/harness/activity.hpp"
#include "driver/harness/workspace.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

class Stopwatch {
 public:
  double ns() const { return std::chrono::duration<double, std::nano>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Candidate {
  std::size_t index;  // Among the job's targets.
  Target target;
  Result result;
  std::unique_ptr<Kernel> kernel = nullptr;
  double create_ns = 0;

  // Whether the next stage should take it.
  bool in_the_running() const { return result.status == Status::passed; }

  void skip(std::string reason) { conclude(Status::skipped, std::move(reason)); }
  void fail(std::string reason) { conclude(Status::failed, std::move(reason)); }

  // Fails unless they are clean.
  void record(Findings findings);

  // Runs the backend's own code: a crash, a hang or an exception in it is this candidate's failure.
  template <class Action>
  void attempt(Activity& activity, Stage stage, const Action& action) {
    activity.enter(stage, index, result);
    try {
      action();
    } catch (const Declined& declined) {
      result.isa = declined.isa_used.value_or(result.isa);
      skip(declined.what());
    } catch (const std::exception& error) {
      fail(error.what());
    }
    activity.leave();
  }

 private:
  void conclude(Status status, std::string reason) {
    result.status = status;
    result.reason = std::move(reason);
  }
};

using Candidates = std::vector<Candidate*>;

std::size_t most_scratch(const Candidates& candidates);

struct JobContext {
  const Settings& settings;
  Trial& trial;
  std::vector<Tensor> tensors;
  std::uint64_t seed;
  Workspace& workspace;
  Activity& activity;
};

}  // namespace benchjit::driver
