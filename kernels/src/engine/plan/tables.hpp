// Tables with an element for each slot: those that hold broadcast inputs, and those in which totals gather.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/plan/planning.hpp"
#include "engine/plan/slots.hpp"

namespace benchjit::engine {

struct Table {
  TensorDesc tensor;  // Of the computing type.
  Repeats repeats;
  std::int64_t served;  // How many walked elements share its slots.

  std::int64_t slots() const { return elements_of(tensor) * repeats.count; }
};

// To where it lies or, with a stage that fills it, to a table in scratch.
void bind_slotted_input(Planning& planning, Binding& input, const Table& table);

struct TallyChoice {
  Tally tally;
  bool has_recent_table;
};

TallyChoice tally_for(std::span<const Routine> routines, const Table& table, const Fit& fit);

// What binding a total leaves to do.
struct Gathering {
  std::vector<Routine> beginning{};                  // To go before the routines that compute.
  std::optional<OperandId> stand_in = std::nullopt;  // For a total that is assigned, but lies otherwise.
};

// Takes its tables from the slab at `slab_bytes`, which grows.
Gathering bind_total_in_slab(const Planning& planning, Binding& total, const Table& table, TallyChoice choice,
                             std::int64_t& slab_bytes);
// The same with slabs of its own, for which it may lower the number of shares; or without, if the total is assigned.
Gathering bind_total(Planning& planning, Binding& total, const Table& table, TallyChoice choice, Sharing& sharing);

// Adds the stages that take the total from where it gathered to its own tensor.
void finish_total(Planning& planning, const Binding& total, const Table& table, const Gathering& gathering,
                  const Sharing& sharing);

}  // namespace benchjit::engine
