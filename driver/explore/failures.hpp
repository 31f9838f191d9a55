// Collects the problems that fail, tells which are distinct, and shrinks those.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "driver/explore/attempts.hpp"

namespace benchjit::driver {

class Failures {
 public:
  // It may have none.
  void add(const Attempt& attempt);

  std::size_t problems() const { return problems_; }

  // Each with its one failed result. Once time is up, the rest are given as they were found.
  std::vector<Attempt> shrunk(Attempts& attempts) &&;

 private:
  // Wrong values in two functions are two faults, while an overrun in both is most likely one.
  using Kind = std::tuple<std::string_view, std::string, std::optional<ViolationKind>, std::string>;

  static Kind kind_of(const Attempt& failed);

  std::size_t problems_ = 0;
  std::map<Kind, std::vector<Attempt>> examples_;  // By driver, backend, violation and function.
};

}  // namespace benchjit::driver
