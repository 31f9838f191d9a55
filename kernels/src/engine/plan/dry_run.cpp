#include "engine/plan/dry_run.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "benchjit/emit/generator.hpp"

namespace benchjit::engine {

namespace {

struct Needs {
  int vectors;
  int generals;
  int code_bytes;
  bool loads_bits;
};

// Emits the formula for one chunk, and measures it. `held` stands in for every value that the routine would keep in a
// register, and `pointer` for every address.
Needs run_dry(const Formula& formula, const Planning& planning, const Fit& fit, const Holdable& holdable,
              const std::function<const Binding*(OperandId, Use)>& binding_of) {
  std::optional<emit::Generator>& shared = planning.dry_generator();
  if (!shared) shared.emplace(planning.machine().isa).begin_function();
  emit::Generator& generator = *shared;
  const emit::Gpr pointer = generator.gpr();
  generator.vector_pool().forget_peak();
  generator.general_pool().forget_peak();
  generator.detours() = {};
  const emit::Vec held = generator.vec(fit.shape);
  Site site;
  site.locate = [&](OperandId operand, Use use) -> std::optional<Location> {
    const Binding* binding = binding_of(operand, use);
    if (binding == nullptr || (fit.holds && holdable(*binding))) return std::nullopt;
    return Location{pointer, binding->view.type, &binding->prepare};
  };
  site.fetch = [&](OperandId, int) { return emit::Vec(held); };
  site.update = [&](OperandId operand, int, const auto& update) {
    if (const Binding* total = binding_of(operand, Use::total)) update(total->totalling.combine, held);
  };
  std::size_t code_bytes = 0;
  Chunk chunk(generator, site, fit.shape, fit.parts * fit.lanes());
  generator.constants().hoisting(0, [&] {
    const std::size_t start = generator.getSize();
    formula(chunk);
    code_bytes = generator.getSize() - start;
  });
  // The peak includes `held`, which isn't the formula's. It is left in, because a partial vector needs one register
  // more than the whole ones here.
  return {generator.vector_pool().peak() + (generator.detours().borrowed ? 1 : 0), generator.general_pool().peak(),
          static_cast<int>(code_bytes) / fit.parts, chunk.has_loaded_bits()};
}

std::optional<Needs> needs_of(const Arithmetic& arithmetic, const Planning& planning, const Holdable& holdable) {
  try {
    return run_dry(arithmetic.formula, planning, arithmetic.fit, holdable,
                   [&](OperandId id, Use) { return arithmetic.find(id); });
  } catch (const emit::OutOfRegisters&) {
    planning.dry_generator().reset();
    return std::nullopt;
  }
}

// The parts of a Fit that follow from the operands alone, without a dry run.
Fit outline(emit::VecShape shape, const Step& step, std::span<const Binding> bindings) {
  Fit fit{.shape = shape, .accumulators = std::max(2, step.interleave), .narrowest_bytes = bytes_of(shape.type)};
  for (const Binding& binding : bindings) {
    if (binding.use == Use::total) {
      fit.has_total = true;
    } else if (binding.reach == Reach::slotted) {
      ++fit.slotted_inputs;
    } else if (binding.reach == Reach::gathered) {
      fit.gathers = true;
    } else if (binding.reach != Reach::scalar) {
      ++fit.streams;
      fit.narrowest_bytes = std::min(fit.narrowest_bytes, bytes_of(binding.view.type));
    }
  }
  return fit;
}

}  // namespace

bool is_slotted_or_scalar(const Binding& binding) {
  return binding.use == Use::input && (binding.reach == Reach::slotted || binding.is_constant());
}

std::vector<Binding> bindings_of(Planning& planning, const Step& step) {
  std::deque<Binding> bindings;
  const auto binding_of = [&](OperandId id, Use use) -> const Binding* {
    if (const auto known = std::ranges::find(bindings, id, &Binding::operand); known != bindings.end()) return &*known;
    const Operand& operand = planning.computation()[id];
    Binding binding{id, use, Reach::dense, {.type = operand.tensor.type}, operand.prepare};
    if (use == Use::total) binding.totalling.combine = operand.combine.value();
    return &bindings.emplace_back(std::move(binding));
  };
  run_dry(step.formula, planning, {planning.shape(step.computed)}, nullptr, binding_of);
  return {bindings.begin(), bindings.end()};
}

Arithmetic fit_formula(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                       const Holdable& holdable, const Surroundings& surroundings) {
  const Machine& machine = planning.machine();
  const Fit least = outline(planning.shape(step.computed), step, bindings);
  const auto held = static_cast<int>(std::ranges::count_if(bindings, holdable));
  // A chunk should fill a whole register of its narrowest type, or the conversions work on half-empty registers.
  const int filling = std::min(bytes_of(step.computed) / least.narrowest_bytes, max_parts);

  Arithmetic arithmetic{step.formula, least, std::move(bindings)};
  Fit& fit = arithmetic.fit;
  for (const bool holds : {true, false}) {
    for (int parts = std::max(filling, step.interleave); parts >= 1; parts /= 2) {
      fit.holds = holds;
      fit.parts = parts;
      const std::optional<Needs> needs = needs_of(arithmetic, planning, holdable);
      if (!needs) continue;
      fit.vectors = needs->vectors + (holds ? held : 0);
      fit.generals = needs->generals;
      fit.code_bytes = needs->code_bytes;
      fit.loads_bits = needs->loads_bits;
      if (fit.vectors + surroundings(fit) <= machine.registers()) return arithmetic;
    }
  }
  // Nothing fitted, so return the smallest form: one part, with no input held.
  return arithmetic;
}

}  // namespace benchjit::engine
