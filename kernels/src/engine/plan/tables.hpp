// Tables with an element for each slot: those that hold broadcast inputs, and those in which totals gather.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/plan/methods.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

struct Table {
  TensorDesc tensor;  // Of the computing type.
  Repeats repeats;
  std::int64_t served;  // How many walked elements share its slots.

  std::int64_t slots() const { return elements_of(tensor) * repeats.count; }
};

// Whether the values of a broadcast input are used often enough to be converted once, ahead of the step.
bool is_worth_preparing(const TensorDesc& input, const Dims& walked);

// As bring_in, and on to a table with the repeats, if there are any.
void bring_in_slotted(Planning& planning, Binding& input, const Table& table);

struct TallyChoice {
  Tally tally;
  bool has_recent_table;
};

TallyChoice tally_for(std::span<const Routine> routines, const Table& table, const Fit& fit);

// Takes its tables from the slab at `slab_bytes`, which grows. Returns the routine that makes them neutral.
Routine bind_total_in_slab(const Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                           std::int64_t& slab_bytes);
// The same with slabs of its own, for which it may lower the number of shares; or without, if the total is assigned.
std::vector<Routine> bind_total(Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                                Sharing& sharing);

// Adds the stages that take the total from where it gathered to its own tensor.
void finish_total(Planning& planning, Binding total, const Table& table, const Sharing& sharing);

}  // namespace benchjit::engine
