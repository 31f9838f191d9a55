// Turns problems into jobs, leaving out what `--match`, `--start` and `--shard` do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// Where batch files, and not the command line, have asked for output.
struct BatchOutputs {
  std::string json_path;
  std::set<std::string> dump_prefixes;
  std::set<std::string> dump_code_folders;
};

// All that a command line asks for.
struct RunPlan {
  std::vector<Job> jobs;
  std::size_t first_index = 0;  // The number of jobs that `--start` left out.
  RunOptions options;
  std::uint64_t seed = 0;
  std::vector<std::string> batch_files;
  BatchOutputs batch_outputs;
};

class Selection {
 public:
  // Throws std::invalid_argument past the limit on problems.
  void offer(const std::shared_ptr<const Problem>& problem, const CommonValues& values);

  // Throws std::invalid_argument, with the reason, if nothing was selected.
  RunPlan finish(const CommonValues& values) &&;

 private:
  const std::shared_ptr<const Settings>& settings_for(const Problem& problem, const Settings& settings);
  const std::shared_ptr<const Settings>& share(const Settings& settings);

  RunPlan plan_;
  std::size_t offered_ = 0;
  std::size_t matched_ = 0;
  bool has_warned_of_warmth_ = false;
  std::deque<std::shared_ptr<const Settings>> recent_settings_;
};

}  // namespace benchjit::driver
