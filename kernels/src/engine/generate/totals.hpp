// Collects the terms of totals from their accumulator registers: by folding those together, and by adding them to a
// table in memory that has one total for each slot.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/core/walker.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// Combines the accumulators in place until `count` are left. Number i takes in i + count, i + 2 count and so on.
std::vector<emit::Vec> folded(std::vector<emit::Vec> accumulators, emit::Binary combine, std::size_t count = 1);

// Keeps sums accurate through a loop of any length: each accumulator is regularly emptied into a Kahan sum on the
// stack.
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

// A table of totals in memory. Slot numbers are relative to the value of the register `base_slot`.
class TotalTable {
 public:
  TotalTable(Walker& walker, const Xbyak::Reg64& base_slot, const View& view, const Totalling& totalling)
      : walker_(walker), base_slot_(base_slot), view_(view), totalling_(totalling) {}

  // The table of recent totals: a second table, which collects terms by plain additions until pour() moves them here.
  TotalTable recent() const { return {walker_, base_slot_, totalling_.recent.value(), {combine(), Tally::combine}}; }

  void add(int first_slot, emit::Vec terms, int count) const;
  // Adds these slots of the recent table to this one, and empties them there.
  void pour(emit::VecShape shape, int first_slot, int count) const;

  Location at(int slot) const { return walker_.locate(view_, base_slot_, slot); }
  // Whether adding terms only combines them with their entries.
  bool is_plain() const { return totalling_.tally == Tally::combine; }
  emit::Binary combine() const { return totalling_.combine; }

 private:
  Walker& walker_;
  Xbyak::Reg64 base_slot_;
  View view_;
  Totalling totalling_;
};

}  // namespace benchjit::engine
