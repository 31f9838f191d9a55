// A forked process that runs jobs, as its supervisor sees it.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "driver/harness/activity.hpp"
#include "driver/harness/plugin.hpp"
#include "driver/model/driver.hpp"
#include "driver/run/job_runner.hpp"

namespace benchjit::driver {

// A worker has its own copy of this, as it stood at the fork.
struct Workload {
  std::span<const Job> jobs;
  Plugins plugins;
  std::map<std::size_t, Casualties> casualties;  // By job.
};

struct JobRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool empty() const { return begin == end; }
};

class Worker {
 public:
  explicit Worker(const Workload& workload);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void assign(JobRange jobs) const;

  // Readable when results have come, or the process has ended.
  int descriptor() const { return socket_; }

  // Passes on the results of each job that has finished, without waiting. False once the process has ended.
  bool receive(const std::function<void(std::vector<Result>)>& deliver);

  // Ends the process if it is still there, and returns its wait status.
  int stop();

  const Activity& activity() const { return *activity_; }

 private:
  Activity* activity_;
  int socket_ = -1;
  pid_t process_ = 0;
  std::string unread_;
};

}  // namespace benchjit::driver
