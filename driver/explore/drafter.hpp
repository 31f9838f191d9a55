// Draws random problems, and learns from those that ran which others the backend is likely to accept. What it draws
// depends on the seed and on what ran, and never on the clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "driver/base/random.hpp"
#include "driver/explore/attempts.hpp"
#include "driver/explore/coverage.hpp"

namespace benchjit::driver {

class Drafter {
 public:
  Drafter(const Subjects& subjects, std::uint64_t seed);

  // New problems, the smallest first. None if it finds no more.
  std::vector<Attempt> next_round();

  // Call it for each attempt that the backends accepted.
  void learn(const Attempt& attempt);

  std::vector<std::string> coverage_lines() const;

 private:
  struct Costs {
    double total = 0;
    double problems = 0;
  };

  struct Experience {
    Subject* subject;
    Coverage coverage{};
    std::size_t drafts = 0;
    std::map<std::pair<int, Thoroughness>, Costs> costs{};  // For each doubling of the elements.
  };

  Experience& pick_subject();
  Draft draw_draft(Experience& experience);
  std::int64_t draw_elements();
  bool can_afford(Experience& experience, std::int64_t elements, Thoroughness thoroughness);

  std::vector<Experience> subjects_;
  Circumstances circumstances_;
  Chance chance_;
  Random random_;
  std::unordered_set<std::size_t> drawn_;  // Hashes of the problems drawn so far.
  double spent_ = 0;
};

}  // namespace benchjit::driver
