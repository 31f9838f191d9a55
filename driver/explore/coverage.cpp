#include "driver/explore/coverage.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace benchjit::driver {
namespace {

// The most values kept for one option, since strides and post-ops have endless ones.
constexpr std::size_t most_values = 64;

// Lists all the values if they are few and short, and otherwise a sample.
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
    std::vector<Value>& values = known->values;
    auto value = std::ranges::find(values, option.value, &Value::text);
    if (value == values.end() && values.size() == most_values) continue;
    if (value == values.end()) value = values.insert(value, {option.value, attempt.draft});
    value->latest = attempt.draft;
    ++value->problems;
  }
  const Extreme size{attempt.job.problem->work(), problem.descriptor};
  if (smallest_.bytes == 0 || (size.bytes != 0 && size.bytes < smallest_.bytes)) smallest_ = size;
  if (size.bytes >= largest_.bytes) largest_ = size;
  ++problems_;
}

// Options with few values get more weight, because one such as a type is likely to choose between whole kernels.
const Draft& Coverage::any_draft(Chance& chance) const {
  if (options_.empty()) return latest_;
  const OptionValues& option = chance.pick_by_weight(options_, [](const OptionValues& each) {
    return each.values.size() == 1 ? 0.01 : 1 / static_cast<double>(each.values.size());
  });
  return chance.pick_by_weight(option.values, [](const Value& each) { return 1 / (each.problems * each.problems); })
      .latest;
}

std::vector<std::string> Coverage::lines() const {
  if (problems_ == 0) return {};
  std::vector<std::string> lines{fmt::format(
      "--{}: {}, from {} ({}) to {} ({})", latest_.subject->name(), counted(problems_, "problem"), smallest_.descriptor,
      counted(smallest_.bytes, "byte"), largest_.descriptor, counted(largest_.bytes, "byte"))};
  for (const OptionValues& option : options_) {
    lines.push_back(fmt::format("  --{}: {}", option.name, values_text(each_of(option.values, &Value::text))));
  }
  return lines;
}

}  // namespace benchjit::driver
