// A Subject is a driver that is being explored. It knows which of its options the user gave and which are drawn, and
// turns a draft into a job.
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

// One option of a draft. It is kept as a seed and not as a value, so that the value can be drawn again to suit another
// shape: the last axis stays the last, and strides keep their gaps.
struct Gene {
  std::uint64_t seed = 0;
  double oddness = 0;
  std::optional<std::string> pinned{};  // If set, this value is used instead of a drawn one.
};

enum class Thoroughness : std::uint8_t {
  full,
  light,      // Without the passes that search for one alignment or one place in a row.
  impatient,  // As `light`, with a short timeout, for shrinking a hang.
};

// A problem that can be varied and shrunk.
struct Draft {
  Subject* subject;
  std::uint64_t theme = 0;
  Gene form{};  // Draws the descriptor's form, but not its sizes.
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

  // The first value that the user gave, or else empty, which means the default.
  std::string plainest_value(std::size_t place) const { return is_given(place) ? columns_[place].given.front() : ""; }

  std::string draw_descriptor(const Draft& draft, std::uint64_t sizes_seed, std::int64_t elements) const;
  std::vector<std::string> values_of(const Draft& draft) const;

  // Empty if the draft isn't a valid problem, as when two of its options contradict each other.
  std::optional<Job> job_of(const Draft& draft);

  // The error of the first draft that wasn't a valid problem.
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
