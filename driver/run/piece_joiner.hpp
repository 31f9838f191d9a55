// Makes one result, for each target, of the jobs that a sweep was divided into.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

// Whether `job` is a later part of the same run of a problem.
inline bool continues(const Job& job, const Job& earlier) {
  return job.problem == earlier.problem && job.settings == earlier.settings && job.piece > earlier.piece;
}

class PieceJoiner {
 public:
  using Sink = std::function<void(const Job& job, std::span<Result> results)>;

  explicit PieceJoiner(Sink sink) : sink_(std::move(sink)) {}

  // Jobs come in order, though an interrupted run leaves gaps. A problem's results go on once its last job is here.
  void add(std::span<const Job> jobs, std::size_t index, std::vector<Result> results) {
    const Job& job = jobs[index];
    if (latest_ != nullptr && !continues(job, *latest_)) flush();
    has_gap_ |= index > 0 && continues(job, jobs[index - 1]) && latest_ != &jobs[index - 1];
    if (latest_ == nullptr) {
      held_ = std::move(results);
    } else {
      for (std::size_t target = 0; target < held_.size(); ++target)
        add_piece(held_[target], std::move(results[target]));
    }
    latest_ = &job;
    if (index + 1 < jobs.size() && continues(jobs[index + 1], job)) return;
    if (has_gap_) return flush();
    sink_(*std::exchange(latest_, nullptr), held_);
  }

  // Passes on what an unfinished sweep has found.
  void flush() {
    if (latest_ == nullptr) return;
    for (Result& result : held_) {
      if (result.is_faultless()) result.conclude(Status::skipped, "the sweep didn't finish");
    }
    has_gap_ = false;
    sink_(*std::exchange(latest_, nullptr), held_);
  }

 private:
  // The whole has passed only if every piece has.
  static void add_piece(Result& whole, Result piece) {
    whole.elapsed_ms += piece.elapsed_ms;
    if (whole.is_faultless() && piece.status != Status::passed) {
      whole.conclude(piece.status, piece.reason);
      whole.missing = piece.missing;
    }
    join_sweep(whole, std::move(piece));
  }

  Sink sink_;
  const Job* latest_ = nullptr;  // Null when nothing is held.
  bool has_gap_ = false;
  std::vector<Result> held_;
};

}  // namespace benchjit::driver
