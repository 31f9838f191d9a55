// Emits a step's formula for one chunk of a walk. It finds the dense operands and the scalars; the routine supplies
// the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "engine/generate/pointers.hpp"

namespace benchjit::engine {

// Consecutive elements of the walked tensor.
struct Extent {
  std::int64_t offset;  // From the walker's `a`.
  int count;
  std::span<const int> slots = {};  // Of each element, where some may be padding.
};

struct Supply {
  // One part of an input that is slotted, or is followed and has no location.
  std::function<emit::Vec(const Binding&, int part)> value{};
  bool is_uniform = false;  // The whole chunk has one slot.
  std::function<Location(const Binding&)> followed{};
  std::function<Location(const Binding&)> dense{};  // In place of their own locations.
  std::span<const emit::Vec> accumulators{};        // One for each part.
};

class Evaluator {
 public:
  // Results bypass the caches if `stream_alignment`, which all their addresses then have, isn't 0.
  Evaluator(Walker& walker, const Arithmetic& arithmetic, int stream_alignment);

  void evaluate(const Extent& extent, const Supply& supply) const;

  emit::Vec broadcast_slot(const Binding& input, const Xbyak::Reg64& base_slot, int slot) const;

  Walker& walker() const { return walker_; }
  emit::Generator& generator() const { return walker_.generator(); }
  const Pointers& pointers() const { return pointers_; }
  const Arithmetic& arithmetic() const { return arithmetic_; }
  const Fit& fit() const { return arithmetic_.fit; }
  const std::vector<const Binding*>& slotted_inputs() const { return slotted_inputs_; }
  const Binding* total() const { return arithmetic_.first(Use::total); }
  int stream_alignment() const { return stream_alignment_; }

 private:
  emit::Vec scalar(const Binding& input) const;

  Walker& walker_;
  const Arithmetic& arithmetic_;
  int stream_alignment_;
  Pointers pointers_;
  std::vector<const Binding*> slotted_inputs_;
  std::map<OperandId, emit::Vec> held_scalars_;
};

}  // namespace benchjit::engine
