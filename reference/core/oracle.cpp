#include "reference/core/oracle.hpp"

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

void Oracle::expect(std::size_t output, Walk& walk, Leeway leeway, Expected& expected) const {
  find(output, walk, leeway, expected);
  walk.strips().zero_padding(expected.low, bytes_of(expected.type));
  if (expected.form >= Form::either) walk.strips().zero_padding(expected.high, bytes_of(expected.type));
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
