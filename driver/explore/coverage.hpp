// What has run of one driver: its options' values, with a draft for each, and its range of sizes.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/random.hpp"
#include "driver/explore/attempts.hpp"

namespace benchjit::driver {

class Coverage {
 public:
  void add(const Attempt& attempt);

  std::size_t problems() const { return problems_; }

  // One that ran. A value that few problems had is as likely to be in it as a common one.
  const Draft& any_draft(Random& random) const;

  // A line on the sizes, and one for each option.
  std::vector<std::string> lines() const;

 private:
  struct OptionValues {
    std::string_view name;
    std::vector<std::pair<std::string, Draft>> latest;  // For each value.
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
