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
  // Records the attempt's failed results, if it has any.
  void add(const Attempt& attempt);

  std::size_t problems() const { return problems_; }

  // The distinct failures, each shrunk and with its one failed result. Once time is up, the rest aren't shrunk.
  std::vector<Attempt> shrunk(Attempts& attempts) &&;

 private:
  // Wrong values under two algorithms count as two kinds, but a violation under both is most likely one bug.
  using Kind = std::tuple<std::string_view, std::string, std::optional<ViolationKind>, std::string>;

  static Kind kind_of(const Attempt& failed);

  std::size_t problems_ = 0;
  std::map<Kind, std::vector<Attempt>> examples_;  // By driver, backend, violation and function.
};

}  // namespace benchjit::driver
