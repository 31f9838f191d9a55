// Runs jobs in worker processes, so that a crash or a hang costs one result.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"
#include "driver/run/preparation.hpp"

namespace benchjit::driver {

// Receives each job's results, in the order of the jobs. The fields that only restate the job (id, driver,
// problem) are left for the receiver to fill.
using ResultSink = std::function<void(std::size_t job, std::vector<Result> results)>;

struct RunControl {
  std::function<bool()> has_had_enough = [] { return false; };  // Asked after each job's results are delivered.
  std::function<bool()> is_overdue = [] { return false; };      // Then even the jobs that are running are given up.
  bool single_process = false;      // Run the jobs here, where a debugger or a profiler sees them and a crash is fatal.
  std::function<void()> on_idle{};  // Called whenever the results so far have been delivered, and many times a second.
};

// A backend's crash after its results were delivered, as one more result of the last job that it ran.
struct LateCrash {
  std::size_t job;
  Result result;
};

struct RunOutcome {
  bool complete = true;  // Every job ran. A held signal stops the run.
  std::vector<LateCrash> late_crashes;
  std::vector<std::string> notes;  // What the report should say about the checks, such as margins under an emulator.
};

// Takes no job in list mode. Call it before anything starts OpenMP in this process.
RunOutcome run_jobs(std::span<const Job> jobs, const Preparation& preparation, const ResultSink& sink,
                    const RunControl& control = {});

}  // namespace benchjit::driver
