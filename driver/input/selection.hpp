// Turns problems into jobs, and drops those that `--match`, `--start` and `--shard` exclude.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/limits.hpp"
#include "driver/base/text.hpp"
#include "driver/input/common_options.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/report.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {

// A job's work plus the fixed cost that every job has, in the units of Problem::work.
double cost_of(const Job& job);

// Keeps only this shard's jobs, in their order, and fills in its `selection`. The division depends on the problems
// alone. A problem that is listed twice goes to the same shard both times.
void keep_shard(std::vector<Job>& jobs, Shard& shard);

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
  void offer(const std::shared_ptr<const Problem>& problem, const CommonValues& values) {
    const auto require_room = [&](std::size_t jobs) {
      if (offered_ <= limits::problems && plan_.jobs.size() + jobs <= limits::problems) return;
      reject("the run has more problems than the limit of {}", limits::problems);
    };
    ++offered_;
    require_room(values.repeats);
    const Settings& settings = values.settings;
    if (values.match && !values.match->found_in(listing_line(problem->describe(), settings.canonical))) return;
    if (matched_++ < values.start) {
      plan_.first_index += values.repeats;
      return;
    }
    const Job usual{problem, settings_for(*problem, settings)};
    const bool checks = settings.mode == Mode::check || settings.is_timed();
    const std::size_t pieces = checks ? usual.problem->pieces().count : 0;
    require_room(values.repeats * (1 + pieces));
    for (std::size_t repeat = 0; repeat < values.repeats; ++repeat) {
      plan_.jobs.push_back(usual);
      for (std::size_t piece = 0; piece < pieces; ++piece) plan_.jobs.push_back({usual.problem, usual.settings, piece});
    }
  }

  // Throws std::invalid_argument, with the reason, if nothing was selected.
  RunPlan finish(const CommonValues& values) && {
    if (plan_.jobs.empty()) {
      const std::string cause = offered_ == 0 ? "give one, such as 8x3x5:1x3x1, or a batch file, such as --batch=smoke"
                                : matched_ == 0 ? fmt::format("--match keeps none of the {}", offered_)
                                                : fmt::format("--start skips all {}", matched_);
      throw std::invalid_argument("no problem was selected: " + cause);
    }
    plan_.options = values.run;
    plan_.seed = values.settings.seed;
    if (plan_.options.shard) keep_shard(plan_.jobs, *plan_.options.shard);
    return std::move(plan_);
  }

 private:
  // Under --cold-cache=wei, a problem without weights is really timed warm, so it gets the settings and the id of a
  // warm one.
  const std::shared_ptr<const Settings>& settings_for(const Problem& problem, const Settings& settings) {
    if (!settings.is_timed() || settings.cold_cache.tensors != ColdTensors::weights || problem.has_weights()) {
      return share(settings);
    }
    warn_once(
        "warm",
        "problems without weights are timed warm under --cold-cache=wei; --cold-cache=all makes every tensor cold");
    Settings warm = settings;
    warm.cold_cache = {};
    return share(warm);
  }

  // Reuses a recent copy of the same settings, since a file of repro lines goes back and forth between a few.
  const std::shared_ptr<const Settings>& share(const Settings& settings) {
    constexpr std::size_t remembered = 32;
    for (const auto& recent : recent_settings_) {
      if (*recent == settings) return recent;
    }
    if (recent_settings_.size() == remembered) recent_settings_.pop_back();
    return recent_settings_.emplace_front(std::make_shared<const Settings>(settings));
  }

  RunPlan plan_;
  std::size_t offered_ = 0;
  std::size_t matched_ = 0;
  std::deque<std::shared_ptr<const Settings>> recent_settings_;
};

}  // namespace benchjit::driver
