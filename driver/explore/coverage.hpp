// Records what has run of one driver: its range of sizes, and the values that each option had, with a draft for each.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "driver/explore/attempts.hpp"

namespace benchjit::driver {

class Coverage {
 public:
  void add(const Attempt& attempt);

  std::size_t problems() const { return problems_; }

  // Picks a draft that has run, preferring one with a value that few others had.
  const Draft& any_draft(Chance& chance) const;

  // A line on the sizes, and one for each option.
  std::vector<std::string> lines() const;

 private:
  struct Value {
    std::string text;
    Draft latest;
    double problems = 0;
  };

  struct OptionValues {
    std::string_view name;
    std::vector<Value> values;
  };

  struct Extreme {
    std::uint64_t bytes = 0;
    std::string descriptor;
  };

  std::size_t problems_ = 0;
  Draft latest_{};
  std::vector<OptionValues> options_;
  Extreme smallest_;
  Extreme largest_;
};

}  // namespace benchjit::driver
