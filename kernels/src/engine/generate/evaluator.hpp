// Emits a step's formula for consecutive elements, a chunk at a time. Every kind of routine computes through it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/walker.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

struct Extent {
  std::int64_t offset;  // Where the elements start, counted from the walker's `a`.
  int count;
  std::optional<int> parts = std::nullopt;  // The vectors in a chunk, if fewer than Fit::parts.
  std::span<const int> slots = {};          // Each element's slot, needed only if some are padding.
};

// The operands that are in registers: an input's values, or a total's accumulators. The vectors of an extent use them
// in rotation.
using Held = std::map<const Binding*, std::vector<emit::Vec>>;

// How a routine supplies its operands. The members are tried in order. If none has an operand, a dense one is at `a`,
// and a slotted one is at slot `b`.
struct Supply {
  const Held* held = nullptr;
  std::function<std::optional<Location>(const Binding&)> locate{};  // Where the extent's first element is.
  // A vector of an input that is neither dense nor scalar.
  std::function<emit::Vec(const Binding&, int vector)> value{};
};

class Evaluator {
 public:
  // If `stream_alignment` isn't 0, results bypass the caches, and their addresses must be multiples of it. Operands
  // whose reach is in `kept` have their pointers kept in registers, in that order, while that leaves `reserved` general
  // registers for the routine.
  Evaluator(Walker& walker, const Arithmetic& arithmetic, int stream_alignment, std::initializer_list<Reach> kept,
            int reserved);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator() { walker_.release(); }

  // Broadcasts the constant inputs into registers for all later calls of `evaluate`, if the fit has room for them.
  void hold_constants();
  void evaluate(const Extent& extent, const Supply& supply) const;

  // Walker::locate, with the binding's preparation, and how a result is to be stored.
  template <class... Element>
  Location locate(const Binding& binding, const Element&... element) const {
    Location location = walker_.locate(binding.view, element...);
    location.prepare = &binding.prepare;
    location.stream_alignment =
        stream_alignment_ != 0 && &binding == streamable(arithmetic_.bindings) ? stream_alignment_ : 0;
    location.may_be_input = binding.use == Use::result && arithmetic_.has_input_like(binding);
    return location;
  }
  emit::Vec broadcast(const Location& from) const { return broadcast_value(generator(), fit().shape, from); }
  std::vector<emit::Vec> accumulators(const Binding& total, int count) const;

  Walker& walker() const { return walker_; }
  emit::Generator& generator() const { return walker_.generator(); }
  const Arithmetic& arithmetic() const { return arithmetic_; }
  const Fit& fit() const { return arithmetic_.fit; }
  // The slotted inputs, if the fit keeps them in registers, and otherwise none.
  std::vector<const Binding*> held_slotted_inputs() const;
  const Binding* total() const { return arithmetic_.first(Use::total); }
  int stream_alignment() const { return stream_alignment_; }

 private:
  const std::vector<emit::Vec>* registers_of(const Binding& binding, const Supply& supply) const;
  std::optional<Location> location_of(const Binding& binding, const Extent& extent, const Supply& supply) const;

  Walker& walker_;
  const Arithmetic& arithmetic_;
  int stream_alignment_;
  Held constants_;
};

}  // namespace benchjit::engine
