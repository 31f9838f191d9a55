#include "reference/core/oracle.hpp"

#include <cmath>

namespace benchjit::reference {

void Oracle::evaluate(const Inputs& inputs, const Team& team, bool exact_sums, const Visit& visit) {
  walker_.start(inputs, team);
  exact_sums_ = exact_sums;
  summarize_and_visit(visit);
}

void Oracle::revisit(const Inputs& inputs, const Team& team, const Visit& visit) {
  walker_.start(inputs, team);
  visit_outputs(visit);
}

Allowed Oracle::allowed(std::size_t output, const Element& at, Rule rule) const {
  Allowed allowed = define(output, at, rule);
  if (rule == Rule::loose) {
    // An integer that needs no rounding has no ulp to spare, or a comparison's 0 and 1 would pass for each other.
    // Beyond 2^24, a kernel that computes in f32 has to round it.
    const bool is_exact_integer = !is_floating(allowed.nominal.type) && allowed.truth == allowed.nominal.value() &&
                                  std::fabs(allowed.truth) <= 0x1p24 && allowed.low.bits == allowed.high.bits;
    allowed.spare_ulps = is_exact_integer ? 0 : 1;
    allowed.zero_signs = ZeroSigns::equal;
  }
  return allowed;
}

void Oracle::write(std::size_t output, Walk& walk) const {
  const Operand& tensor = *outputs_[output].tensor;
  auto* const values = static_cast<std::byte*>(walk.address_of(tensor));
  walk.strips().for_each_element([&](std::size_t i) {
    define(output, {walk, i}, Rule::full).nominal.store(values, walk.offset_in(tensor.layout, i));
  });
  if (walk.layout() != tensor.layout) return;
  walk.strips().zero_padding(values + walk.strips().start() * bytes_of(tensor.type), bytes_of(tensor.type));
}

// Neighbours that share a walk are visited together, while their inputs are in the cache.
void Oracle::visit_outputs(const Visit& visit, std::size_t first) {
  for (std::size_t end = first; first < outputs_.size(); first = end) {
    while (end < outputs_.size() && *outputs_[end].walked == *outputs_[first].walked) ++end;
    walker_.for_each_strip(*outputs_[first].walked, [&](Walk& walk) {
      for (std::size_t output = first; output < end; ++output) visit(output, walk);
    });
  }
}

}  // namespace benchjit::reference
