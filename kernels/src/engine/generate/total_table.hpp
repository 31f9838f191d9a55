// A table with a total for each slot, which terms are combined into.
#pragma once

#include "engine/generate/pointers.hpp"

namespace benchjit::engine {

// Kahan's summation, on `count` sums and their carries in memory.
void add_compensated(const Xbyak::RegExp& sums, const Xbyak::RegExp& carries, emit::Vec terms, int count);

// Slots count from the register `base_slot`.
class TotalTable {
 public:
  TotalTable(const Pointers& pointers, const Xbyak::Reg64& base_slot, const Binding& total)
      : TotalTable(pointers, base_slot, total.view, total.totalling) {}

  // The table that goes with it, in which terms gather for a while first.
  TotalTable recent() const;

  void add(int first_slot, emit::Vec terms, int count) const;
  // Moves what the recent table has gathered into this one.
  void pour(emit::Generator& generator, emit::VecShape shape, int first_slot, int count) const;

  emit::Binary combine() const { return totalling_.combine; }
  Location locate(int slot) const { return pointers_.locate(view_, base_slot_, slot); }

 private:
  TotalTable(const Pointers& pointers, const Xbyak::Reg64& base_slot, const View& view, const Totalling& totalling)
      : pointers_(pointers), base_slot_(base_slot), view_(view), totalling_(totalling) {}

  const Pointers& pointers_;
  Xbyak::Reg64 base_slot_;
  View view_;
  Totalling totalling_;
};

}  // namespace benchjit::engine
