// A driver under exploration: which of its options are given and which are drawn, and how a draft becomes a job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/input/option_set.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

class Subject;

// An option is kept as the seed that it was drawn from, so that its value can follow the shape: the last axis stays
// the last, and strides keep their gaps.
struct Gene {
  std::uint64_t seed = 0;
  double oddness = 0;
  std::optional<std::string> pinned{};  // Stands in place of the draw.
};

enum class Thoroughness : std::uint8_t {
  full,
  light,      // Without the passes that search for one alignment or one place in a row.
  impatient,  // And a call soon counts as hung.
};

// A problem that can be varied and shrunk.
struct Draft {
  Subject* subject;
  std::uint64_t theme = 0;
  Gene form{};  // Of the descriptor, apart from its sizes.
  std::vector<Gene> options{};
  std::string descriptor{};
  Thoroughness thoroughness = Thoroughness::full;
};

class Subject {
 public:
  // Throws std::invalid_argument if the arguments don't suit this driver.
  Subject(const DriverEntry& entry, Drivers drivers, std::span<const std::string> arguments);

  std::string_view name() const { return name_; }
  const CommonValues& common() const { return options_.values(); }
  const Audience& audience() const { return audience_; }

  // Whether the user gave a problem, whose form all the others then have.
  bool has_example() const { return !example_.empty(); }

  std::size_t option_count() const { return columns_.size(); }
  const Option& option(std::size_t place) const { return columns_[place].option; }
  bool is_given(std::size_t place) const { return !columns_[place].given.empty(); }

  // Empty for the default.
  std::string plainest_value(std::size_t place) const { return is_given(place) ? columns_[place].given.front() : ""; }

  std::string draw_descriptor(const Draft& draft, std::uint64_t sizes_seed, std::int64_t elements) const;
  std::vector<std::string> values_of(const Draft& draft) const;

  // Nothing if it makes no problem, as when two of its options contradict each other.
  std::optional<Job> job_of(const Draft& draft);

  // Why the first draft that made no problem didn't.
  const std::string& first_refusal() const { return first_refusal_; }

 private:
  struct Column {
    Option option;
    std::vector<std::string> given{};
    bool is_drawn = true;
  };

  void read(const std::string& argument);
  void keep_to_what_functions_are_told();

  std::string_view name_;
  OptionSet options_;
  std::unique_ptr<Driver> driver_;
  std::vector<Column> columns_;
  std::string example_;
  Audience audience_;
  std::map<Thoroughness, std::shared_ptr<const Settings>> settings_;
  std::string first_refusal_;
};

using Subjects = std::vector<std::unique_ptr<Subject>>;

// The drivers that the arguments name, or else all that take them. Throws std::invalid_argument.
Subjects subjects_for(std::span<const std::string> arguments, Drivers drivers);

}  // namespace benchjit::driver
