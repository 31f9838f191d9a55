// Turns problems into jobs, leaving out what `--match`, `--start` and `--shard` do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// All that a command line asks for.
struct RunPlan {
  std::vector<Job> jobs;
  std::size_t first_index = 0;  // The number of problems that `--start` left out.
  std::optional<Shard> shard;
  std::string json_path;
  std::uint64_t seed = 0;
};

class Selection {
 public:
  // Throws std::invalid_argument past the limit on problems, or if the problem's input files don't fit it.
  void offer(std::shared_ptr<const Problem> problem, const CommonValues& values);

  // Throws std::invalid_argument, with the reason, if nothing was selected.
  RunPlan finish(const CommonValues& values) &&;

 private:
  const std::shared_ptr<const Settings>& share(const Settings& settings);

  RunPlan plan_;
  std::size_t offered_ = 0;
  std::size_t matched_ = 0;
  std::deque<std::shared_ptr<const Settings>> recent_settings_;
};

}  // namespace benchjit::driver
