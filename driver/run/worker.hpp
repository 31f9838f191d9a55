// A forked process that runs jobs, as its supervisor sees it.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/run/child.hpp"
#include "driver/run/job_runner.hpp"

namespace benchjit::driver {

// A worker has its own copy of this, as it stood at the fork.
struct Workload {
  std::span<const Job> jobs;
  const Preparation& preparation;
  std::map<std::size_t, Casualties> casualties{};  // By job.
};

struct JobRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin == end; }
};

class Worker : public Child {
 public:
  explicit Worker(const Workload& workload);

  void assign(JobRange jobs) const;

  // Passes on the results of each job that has finished, without waiting. False once the process has ended.
  bool receive(const std::function<void(std::vector<Result>)>& deliver);

  // Lets a worker with no jobs end. Says how a library's destructors failed, if they did.
  std::optional<Violation> dismiss();

 private:
  std::string unread_;
};

}  // namespace benchjit::driver
