// Decides where a routine finds each operand: in its own tensor, with its own strides, or in a stand-in, which is a
// copy in the walk's order.
#pragma once

#include "engine/plan/axes.hpp"
#include "engine/plan/planning.hpp"

namespace benchjit::engine {

// A numbering of a broadcast operand's elements, without gaps, in the walked tensor's order. Each number is a slot.
struct Slots {
  Axes of_walked;    // The walked tensor's axes, with their strides in slots as `b`.
  TensorDesc table;  // An element for each slot, of the computing type.
};

// `varying` is the operand that the slots are made for.
Slots number_slots(const TensorDesc& walked, const TensorDesc& varying, DataType computed);

// What a routine needs of an operand, besides that its elements are in the right order.
struct Demands {
  bool padding = false;  // Whole vectors are moved, so it must have all the padding.
  bool ready = false;    // Its values are used so often that they are best converted and prepared ahead.
};

// Whether the two differ only in gaps between rows. Gaps between single elements pass if `wanted` has such too.
bool lies_in_order(const TensorDesc& own, const TensorDesc& wanted, Demands demands);

// Gives the binding a stand-in if its operand isn't in `wanted`'s order, or doesn't meet the demands. `wanted` has the
// operand's dimensions and the computing type.
void choose_place(Planning& planning, Binding& binding, const TensorDesc& wanted, Demands demands);

// Returns the reach (dense, slotted or scalar) whose index keeps step with `tensor` along the most inner axes. If that
// lasts for fewer than min_cut_run elements and `may_gather` is set, it returns `gathered`.
Reach best_reach(const Axes& axes, const Dims& dims, const TensorDesc& tensor, bool may_gather);

// If the operand's strides aren't those of its reach's index, gives it a track and adds its drift to each axis.
void follow(const Planning& planning, Binding& binding, Axes& axes, const TensorDesc& walked);
inline bool has_tracks(const Axes& axes) { return !axes.empty() && !axes.front().stride.drift.empty(); }

// Gives the binding its view, and adds the stages that fill an input's stand-in.
void bring_in(Planning& planning, Binding& binding);
// Adds the stages that copy an output from its stand-in, or else clear its padding.
void take_out(Planning& planning, const Binding& output);

}  // namespace benchjit::engine
