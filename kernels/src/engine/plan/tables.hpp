// Tables with one element for each slot. They hold the values of broadcast inputs, or collect totals.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/plan/methods.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

struct Table {
  TensorDesc tensor;  // Its type is the one that the step computes in.
  Repeats repeats;
  std::int64_t served;  // How many elements of the walked tensor use the table.

  std::int64_t slots() const { return elements_of(tensor) * repeats.count; }
};

// Whether the values of a broadcast input are used often enough to be converted once, ahead of the step.
bool is_worth_preparing(const TensorDesc& input, const Dims& walked, const Machine& machine);

// Does what bring_in does. If the table has repeats, it also adds a stage that copies the input into that form.
void bring_in_slotted(Planning& planning, Binding& input, const Table& table);

struct TallyChoice {
  Tally tally;
  bool has_recent_table;
};

TallyChoice tally_for(std::span<const Routine> routines, const Table& table, const Fit& fit);

// Places the total's tables in the slab at offset `slab_bytes`, and advances that. Returns the routine that fills them
// with neutral values.
Routine bind_total_in_slab(const Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                           std::int64_t& slab_bytes);
// The same, but it allocates the slabs too, and may lower the number of shares. With Tally::assign no slab is needed,
// and no routine is returned.
std::vector<Routine> bind_total(Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                                Sharing& sharing);

// Adds the stages that combine the threads' tables and write the total to its own tensor.
void finish_total(Planning& planning, Binding total, const Table& table, const Sharing& sharing);

}  // namespace benchjit::engine
