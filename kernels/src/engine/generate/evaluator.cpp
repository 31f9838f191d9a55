#include "engine/generate/evaluator.hpp"

#include <algorithm>
#include <utility>

#include "benchjit/emit/memory.hpp"

namespace benchjit::engine {

using namespace emit;

Evaluator::Evaluator(Walker& walker, const Arithmetic& arithmetic, int stream_alignment,
                     std::initializer_list<Reach> kept, int reserved)
    : walker_(walker), arithmetic_(arithmetic), stream_alignment_(stream_alignment) {
  for (const Reach reach : kept) {
    for (const Binding& binding : arithmetic.bindings) {
      if (binding.reach == reach && !binding.is_constant()) walker.keep(binding.view, reserved + fit().generals);
    }
  }
}

void Evaluator::hold_constants() {
  for (const Binding& binding : arithmetic_.bindings) {
    if (binding.is_constant() && fit().holds) constants_[&binding] = {broadcast(locate(binding))};
  }
}

std::vector<const Binding*> Evaluator::held_slotted_inputs() const {
  std::vector<const Binding*> inputs;
  for (const Binding& binding : arithmetic_.bindings) {
    if (fit().holds && binding.reach == Reach::slotted && binding.use == Use::input) inputs.push_back(&binding);
  }
  return inputs;
}

std::vector<Vec> Evaluator::accumulators(const Binding& total, int count) const {
  std::vector<Vec> all;
  while (std::cmp_less(all.size(), count))
    all.push_back(neutral_terms(generator(), fit().shape, total.totalling.combine));
  return all;
}

const std::vector<Vec>* Evaluator::registers_of(const Binding& binding, const Supply& supply) const {
  for (const Held* held : {&constants_, supply.held}) {
    if (held != nullptr && held->contains(&binding)) return &held->at(&binding);
  }
  return nullptr;
}

std::optional<Location> Evaluator::location_of(const Binding& binding, const Extent& extent,
                                               const Supply& supply) const {
  if (registers_of(binding, supply) != nullptr) return std::nullopt;
  if (auto supplied = supply.locate ? supply.locate(binding) : std::nullopt) return supplied;
  if (binding.reach == Reach::dense) return locate(binding, walker_.a(), extent.offset);
  if (binding.reach != Reach::scalar && supply.value) return std::nullopt;
  Location one = binding.reach == Reach::scalar ? locate(binding) : locate(binding, walker_.b());
  one.is_uniform = true;
  return one;
}

void Evaluator::evaluate(const Extent& extent, const Supply& supply) const {
  const int lanes = fit().lanes();
  int first = 0;
  const auto in_turn = [&](const std::vector<Vec>& registers, int part) -> const Vec& {
    return registers[static_cast<std::size_t>(first / lanes + part) % registers.size()];
  };
  Site site;
  site.locate = [&](OperandId operand, Use) {
    const Binding* binding = arithmetic_.find(operand);
    std::optional<Location> location = binding != nullptr ? location_of(*binding, extent, supply) : std::nullopt;
    if (location && !location->is_uniform) location->address = location->at(first);
    return location;
  };
  site.fetch = [&](OperandId operand, int part) {
    const Binding& input = *arithmetic_.find(operand);
    const std::vector<Vec>* registers = registers_of(input, supply);
    return registers != nullptr ? in_turn(*registers, part) : supply.value(input, first / lanes + part);
  };
  site.update = [&](OperandId operand, int part, const auto& update) {
    const Binding* total = arithmetic_.find(operand);
    if (total == nullptr) return;
    if (const auto* registers = registers_of(*total, supply))
      return update(total->totalling.combine, in_turn(*registers, part));
    // Whole vectors are safe here: a table fills whole cache lines, and dead lanes add nothing.
    const Location table = site.locate(operand, Use::total).value();
    const Vec totals = load(generator(), fit().shape, table.at(std::int64_t{part} * lanes), lanes);
    update(total->totalling.combine, totals);
    store(table.at(std::int64_t{part} * lanes), totals, lanes);
  };
  for (const int most = extent.parts.value_or(fit().parts) * lanes; first < extent.count; first += most) {
    const auto slots = extent.slots.subspan(std::min(static_cast<std::size_t>(first), extent.slots.size()));
    Chunk chunk(generator(), site, fit().shape, std::min(most, extent.count - first), slots);
    arithmetic_.formula(chunk);
  }
}

}  // namespace benchjit::engine
