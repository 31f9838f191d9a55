// A plan while it is being made: its stages so far, and where each operand lies.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// Threads for a stage.
struct Sharing {
  int shares = 1;
  Slabs slabs{};
};

class Planning {
 public:
  Planning(Computation computation, const Machine& machine);

  const Machine& machine() const { return machine_; }
  Computation& computation() { return computation_; }
  const TensorDesc& tensor(OperandId operand) const { return computation_[operand].tensor; }
  bool is_argument(OperandId operand) const { return computation_[operand].arg.has_value(); }
  emit::VecShape shape(DataType computed) const { return {computed, vector_bytes_}; }

  // A temporary gets its scratch when it is first asked for, unless it has been placed.
  View view(OperandId operand);
  void place(OperandId temporary, const View& view) { views_.emplace(temporary, view); }
  bool is_placed(OperandId temporary) const { return views_.contains(temporary); }
  // A temporary to take an operand's place. All steps share those of an argument, which none but the last changes.
  OperandId stand_in(OperandId operand, const TensorDesc& like);

  View allocate(std::int64_t elements, DataType type);
  Slabs allocate_slabs(std::int64_t bytes, int shares);

  void add_stage(std::vector<Routine> routines, const Sharing& sharing);

  // Dry runs share one, since making it takes as long as a short formula. It is empty before the first.
  std::optional<emit::Generator>& dry_generator() const { return dry_generator_; }

  void note_repacking() { repacks_ = true; }
  bool repacks() const { return repacks_; }

  Plan finish() && { return std::move(plan_); }

 private:
  Computation computation_;
  Machine machine_;
  int vector_bytes_;
  std::map<OperandId, View> views_;
  std::multimap<OperandId, OperandId> stand_ins_;
  bool repacks_ = false;
  mutable std::optional<emit::Generator> dry_generator_;
  Plan plan_;
};

// Whole cache lines.
inline std::int64_t table_bytes(std::int64_t elements, DataType type) {
  return next_multiple(elements * bytes_of(type), cache_line);
}

template <class Item>
void append(std::vector<Item>& to, std::vector<Item> items) {
  to.insert(to.end(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
}

}  // namespace benchjit::engine
