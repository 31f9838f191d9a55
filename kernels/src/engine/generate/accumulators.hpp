// Registers in which the terms of a total gather.
#pragma once

#include <cstddef>
#include <vector>

#include "benchjit/emit/operations.hpp"

namespace benchjit::engine {

std::vector<emit::Vec> neutral_accumulators(emit::Generator& generator, emit::VecShape shape, emit::Binary combine,
                                            int count);

// Combines them in pairs, in their own registers, until `count` are left: number i with i + count, i + 2 count...
std::vector<emit::Vec> folded(std::vector<emit::Vec> accumulators, emit::Binary combine, std::size_t count = 1);

// Keeps sums accurate through a loop of any length, with a compensated sum on the stack behind each accumulator.
class LongSums {
 public:
  LongSums(emit::Generator& generator, std::vector<emit::Vec> accumulators);

  // Empties the accumulators when `turn` is a multiple of `turns`, a power of two.
  void settle_every(const Xbyak::Reg64& turn, unsigned turns) const;
  // Leaves the whole sums in the accumulators.
  void finish() const;

 private:
  Xbyak::RegExp sum_at(std::size_t index) const;
  Xbyak::RegExp carry_at(std::size_t index) const;

  emit::Generator& generator_;
  std::vector<emit::Vec> accumulators_;
  emit::StackArea area_;
};

}  // namespace benchjit::engine
