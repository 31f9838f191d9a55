// benchdnn's `--perf-template`: the layout of a timing line.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

// What `def` or `csv` stands for with this driver. Any other text is returned as it is.
std::string named_template(std::string_view text, const DriverEntry& driver);

class PerfTemplate {
 public:
  // Throws std::invalid_argument.
  explicit PerfTemplate(std::string_view text);

  // Throws std::invalid_argument for a key that is neither built in nor an option of a driver.
  void require_known_keys(Drivers drivers) const;

  const std::string& text() const { return text_; }

  // The fields' names, in the template's layout.
  std::string header() const;

  // The result must have a timing.
  std::string line(const Result& result, const Description& problem, std::size_t index) const;

 private:
  struct Field {
    std::string text_before;
    char statistic;  // `-`, `0` or `+`, or zero if none is named.
    std::string unit;
    std::string key;
  };

  std::string text_;
  std::vector<Field> fields_;
  std::string text_after_;
};

}  // namespace benchjit::driver
