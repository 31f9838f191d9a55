#include "engine/generate/evaluator.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

// The most that a routine takes for its own loops.
constexpr int routine_generals = 4;

std::vector<View> views_by_use(const Arithmetic& arithmetic) {
  std::vector<View> views;
  for (const Reach reach : {Reach::dense, Reach::followed, Reach::slotted, Reach::gathered, Reach::scalar}) {
    for (const Binding& binding : arithmetic.bindings) {
      if (binding.reach == reach && !binding.is_constant()) views.push_back(binding.view);
    }
  }
  return views;
}

}  // namespace

Evaluator::Evaluator(Walker& walker, const Arithmetic& arithmetic, int stream_alignment)
    : walker_(walker),
      arithmetic_(arithmetic),
      stream_alignment_(stream_alignment),
      pointers_(walker, views_by_use(arithmetic), routine_generals + arithmetic.fit.generals) {
  for (const Binding& binding : arithmetic.bindings) {
    if (binding.reach == Reach::slotted && binding.use == Use::input) slotted_inputs_.push_back(&binding);
    if (binding.is_constant() && fit().holds) held_scalars_.emplace(binding.operand, scalar(binding));
  }
}

Vec Evaluator::scalar(const Binding& input) const {
  if (const auto held = held_scalars_.find(input.operand); held != held_scalars_.end()) return held->second;
  return broadcast_value(generator(), fit().shape, pointers_.locate(input));
}

void Evaluator::evaluate(const Extent& extent, const Supply& supply) const {
  Site site;
  site.locate = [&](OperandId operand, Use use) -> std::optional<Location> {
    const Binding* binding = arithmetic_.find(operand);
    if (binding != nullptr && binding->reach == Reach::followed && supply.followed) return supply.followed(*binding);
    if (binding == nullptr || binding->reach != Reach::dense) return std::nullopt;
    if (supply.dense) return supply.dense(*binding);
    Location location = pointers_.locate(*binding, walker_.a(), extent.offset);
    if (use == Use::result) location.stream_alignment = stream_alignment_;
    return location;
  };
  site.fetch = [&](OperandId operand, int first_part, int parts) {
    const Binding& input = *arithmetic_.find(operand);
    const bool is_scalar = input.reach == Reach::scalar;
    std::vector values{is_scalar ? scalar(input) : supply.value(input, first_part)};
    for (int part = first_part + 1; part < first_part + parts; ++part) {
      values.push_back(is_scalar || supply.is_uniform ? values.front() : supply.value(input, part));
    }
    return values;
  };
  site.update = [&](OperandId operand, int part, const auto& update) {
    const Binding* total = arithmetic_.find(operand);
    if (total != nullptr) update(total->totalling.combine, supply.accumulators[static_cast<std::size_t>(part)]);
  };
  site.any_order = supply.is_uniform && arithmetic_.allows_any_order();
  Chunk chunk(generator(), site, fit().shape, extent.count, extent.slots);
  arithmetic_.formula(chunk);
}

Vec Evaluator::broadcast_slot(const Binding& input, const Xbyak::Reg64& base_slot, int slot) const {
  return broadcast_value(generator(), fit().shape, pointers_.locate(input, base_slot, slot));
}

}  // namespace benchjit::engine
