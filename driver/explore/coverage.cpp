#include "driver/explore/coverage.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace benchjit::driver {
namespace {

// Strides and post-ops have no end of values.
constexpr std::size_t most_values = 64;

// All of a few short values, and of the others a sample.
std::string values_text(std::vector<std::string> values) {
  constexpr std::size_t most_letters = 300;
  constexpr std::size_t sample = 4;
  std::ranges::replace(values, "", "none");
  std::ranges::sort(values);
  std::string all = fmt::to_string(fmt::join(values, " "));
  if (all.size() <= most_letters && values.size() < most_values) return all;
  std::ranges::stable_sort(values, {}, &std::string::size);
  const std::span shown(values.data(), std::min(sample, values.size()));
  return fmt::format("{} and {}{} more", fmt::join(shown, " "), values.size() == most_values ? "at least " : "",
                     values.size() - shown.size());
}

}  // namespace

void Coverage::add(const Attempt& attempt) {
  const Description problem = attempt.job.problem->describe();
  latest_ = attempt.draft;
  for (const OptionValue& option : problem.options) {
    auto known = std::ranges::find(options_, option.option, &OptionValues::name);
    if (known == options_.end()) known = options_.insert(known, {option.option, {}});
    const auto entry = std::ranges::find(known->latest, option.value, &std::pair<std::string, Draft>::first);
    if (entry != known->latest.end()) {
      entry->second = attempt.draft;
    } else if (known->latest.size() < most_values) {
      known->latest.emplace_back(option.value, attempt.draft);
    }
  }
  const Extreme size{attempt.job.problem->work(), problem.descriptor};
  if (size.bytes != 0 && (smallest_.bytes == 0 || size.bytes < smallest_.bytes)) smallest_ = size;
  if (size.bytes > largest_.bytes) largest_ = size;
  ++problems_;
}

const Draft& Coverage::any_draft(Random& random) const {
  if (options_.empty()) return latest_;
  const OptionValues& option = options_[random.below(options_.size())];
  return option.latest[random.below(option.latest.size())].second;
}

std::vector<std::string> Coverage::lines() const {
  if (problems_ == 0) return {};
  std::vector<std::string> lines{fmt::format(
      "--{}: {}, from {} ({}) to {} ({})", latest_.subject->name(), counted(problems_, "problem"), smallest_.descriptor,
      counted(smallest_.bytes, "byte"), largest_.descriptor, counted(largest_.bytes, "byte"))};
  for (const OptionValues& option : options_) {
    lines.push_back(fmt::format("  --{}: {}", option.name,
                                values_text(each_of(option.latest, &std::pair<std::string, Draft>::first))));
  }
  return lines;
}

}  // namespace benchjit::driver
