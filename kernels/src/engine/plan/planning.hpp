// A plan while it is being made: its stages so far, and where each operand lies.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/core/team.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// How many threads share a stage, and their slabs of scratch.
struct Sharing {
  std::int64_t effort;  // The stage's work, as shares_for counts it.
  int shares;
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

  // Where an operand starts. A temporary that `place` hasn't placed is given scratch on the first call.
  View view(OperandId operand);
  void place(OperandId temporary, const View& view) { views_.emplace(temporary, view); }
  bool is_placed(OperandId temporary) const { return views_.contains(temporary); }
  // Returns a temporary to hold a copy of the operand, laid out as `like`. Steps share the copies of an argument, since
  // only the last step may change one.
  OperandId stand_in(OperandId operand, const TensorDesc& like);

  View allocate(std::int64_t elements, DataType type);
  Slabs allocate_slabs(std::int64_t bytes, int shares);

  Sharing sharing_of(std::int64_t effort) const { return {effort, shares_for(effort, machine_.threads)}; }
  void add_stage(std::vector<Routine> routines, const Sharing& sharing);

  // Counts scratch that one stage writes and another reads. `allocate` does so itself.
  void note_handing_over(std::int64_t bytes) { handed_bytes_ += bytes; }
  // Whether the plan uses threads, but they cost more than they save.
  bool loses_by_threads() const;

  // The generator that all dry runs share, since making one takes as long as emitting a short formula. It is empty
  // before the first.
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
  std::int64_t handed_bytes_ = 0;
  std::int64_t saved_effort_ = 0;  // What other threads take off the first.
  std::int64_t unshared_effort_ = 0;
  mutable std::optional<emit::Generator> dry_generator_;
  Plan plan_;
};

// The size of a table, rounded up to whole cache lines.
inline std::int64_t table_bytes(std::int64_t elements, DataType type) {
  return next_multiple(elements * bytes_of(type), cache_line);
}

template <class Item>
void append(std::vector<Item>& to, std::vector<Item> items) {
  to.insert(to.end(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
}

}  // namespace benchjit::engine
