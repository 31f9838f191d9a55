// A table with a sum for each slot, which terms of the slopes' gradient are added to.
#pragma once

#include "prelu/plan/plan.hpp"
#include "sweep/walker.hpp"

namespace benchjit::prelu {

// Slots count from the walker's `b`.
class SumTable {
 public:
  SumTable(Walker& walker, const Sums& sums);

  void add(int first_slot, emit::Vec terms, int count) const;

  // Leaves zeros in their place.
  emit::Vec take(emit::VecShape shape, int first_slot, int count) const;

 private:
  Xbyak::RegExp at(const emit::Gpr& table, int slot) const { return element(table, walker_.b(), slot, type_); }

  Walker& walker_;
  Summation summation_;
  DataType type_;
  emit::Gpr sums_;
  emit::Gpr carries_;
};

}  // namespace benchjit::prelu
