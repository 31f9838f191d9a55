// Makes one result, for each target, of the jobs that a sweep was divided into.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

// Whether `job` is a later part of the same run of a problem.
bool continues(const Job& job, const Job& earlier);

class PieceJoiner {
 public:
  using Sink = std::function<void(const Job& job, std::span<Result> results)>;

  explicit PieceJoiner(Sink sink) : sink_(std::move(sink)) {}

  // Jobs come in order, though an interrupted run leaves gaps. A problem's results go on once its last job is here.
  void add(std::span<const Job> jobs, std::size_t index, std::vector<Result> results);

  // Passes on what an unfinished sweep has found.
  void flush();

 private:
  Sink sink_;
  const Job* latest_ = nullptr;  // Null when nothing is held.
  bool has_gap_ = false;
  std::vector<Result> held_;
};

}  // namespace benchjit::driver
