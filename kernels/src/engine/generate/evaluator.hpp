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
  std::int64_t offset;  // From the walker's `a`.
  int count;
  std::optional<int> parts = std::nullopt;  // Of a chunk, if fewer than fit.
  std::span<const int> slots = {};          // Of each element, where some may be padding.
};

// The operands that are in registers: an input's values, or a total's accumulators. The vectors of an extent use them
// in rotation.
using Held = std::map<const Binding*, std::vector<emit::Vec>>;

// What the routine knows of the operands, in the order in which it is asked. Otherwise a dense operand is at `a`, and a
// slotted one has the slot `b`.
struct Supply {
  const Held* held = nullptr;
  std::function<std::optional<Location>(const Binding&)> locate{};  // The extent's first element.
  std::function<emit::Vec(const Binding&, int vector)> value{};     // Of an input that is neither dense nor scalar.
};

class Evaluator {
 public:
  // Results bypass the caches if `stream_alignment`, which all their addresses then have, isn't 0. Operands with the
  // reaches `kept` get pointers in that order, as long as `reserved` general registers are left for the routine.
  Evaluator(Walker& walker, const Arithmetic& arithmetic, int stream_alignment, std::initializer_list<Reach> kept,
            int reserved);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator() { walker_.release(); }

  // Loads them now, if the fit allows, for all later extents.
  void hold_constants();
  void evaluate(const Extent& extent, const Supply& supply) const;

  // As the walker's, with what the binding does to values on their way.
  template <class... Element>
  Location locate(const Binding& binding, const Element&... element) const {
    Location location = walker_.locate(binding.view, element...);
    location.prepare = &binding.prepare;
    location.stream_alignment = binding.use == Use::result && binding.reach == Reach::dense ? stream_alignment_ : 0;
    return location;
  }
  emit::Vec broadcast(const Location& from) const { return broadcast_value(generator(), fit().shape, from); }
  std::vector<emit::Vec> accumulators(const Binding& total, int count) const;

  Walker& walker() const { return walker_; }
  emit::Generator& generator() const { return walker_.generator(); }
  const Arithmetic& arithmetic() const { return arithmetic_; }
  const Fit& fit() const { return arithmetic_.fit; }
  // Those that the fit keeps in registers.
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
