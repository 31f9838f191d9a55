#include "engine/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/calls.hpp"
#include "engine/plan/planning.hpp"
#include "engine/plan/steps.hpp"

namespace benchjit::engine {

namespace {

// Returns the name of the first step's method.
std::string_view plan_steps(Planning& planning, const std::vector<Step>& steps) {
  if (const std::optional<std::string_view> rowwise = plan_rowwise(planning, steps)) return *rowwise;
  std::string_view first_method;
  for (const Step& step : steps) {
    const std::string_view method = plan_step(planning, step);
    if (first_method.empty()) first_method = method;
  }
  return first_method;
}

bool streams(const Stage& stage) {
  return std::ranges::any_of(stage.routines,
                             [](const Routine& routine) { return !routine.streaming.alignments.empty(); });
}

}  // namespace

const Binding* Arithmetic::find(OperandId operand) const {
  const auto found = std::ranges::find(bindings, operand, &Binding::operand);
  return found != bindings.end() ? &*found : nullptr;
}

const Binding* Arithmetic::first(Use use) const {
  const auto found = std::ranges::find(bindings, use, &Binding::use);
  return found != bindings.end() ? &*found : nullptr;
}

const Binding* streamable(std::span<const Binding> bindings) {
  const auto found = std::ranges::find_if(bindings, &Binding::is_dense_result);
  return found != bindings.end() ? &*found : nullptr;
}

bool Arithmetic::has_input_like(const Binding& result) const {
  return std::ranges::any_of(bindings, [&](const Binding& each) {
    return each.use == Use::input && each.reach == Reach::dense &&
           bytes_of(each.view.type) == bytes_of(result.view.type);
  });
}

bool Gathering::reads_in_order() const {
  std::int64_t next = 0;
  return std::ranges::all_of(elements, [&](const auto& element) { return element && element->b == next++; });
}

Plan make_plan(const Computation& computation, const Machine& machine) {
  Planning planning(computation, machine);
  std::string name = "jit:" + computation.name + ":" + std::string(plan_steps(planning, computation.steps));
  if (planning.loses_by_threads()) {
    // With fewer threads, more of the stages use them all, and less is handed from one thread to several.
    Machine smaller = machine;
    smaller.threads /= 2;
    return make_plan(computation, smaller);
  }
  if (planning.repacks()) name += "+repack";
  Plan plan = std::move(planning).finish();
  plan.name = std::ranges::any_of(plan.stages, streams) ? name + "+stream" : name;
  plan.share_starts = share_starts_of(plan);
  return plan;
}

}  // namespace benchjit::engine
