#include "prelu/plan/name.hpp"

#include <algorithm>

#include "prelu/plan/axes.hpp"

namespace benchjit::prelu {
namespace {

// The kinds that oneDNN knows keep its names.
const char* broadcast_kind(const PreluDesc& desc) {
  constexpr std::size_t channel = 1;
  const Dims& weights = desc.weights.dims;
  const auto varying = std::ranges::count_if(weights, [](std::int64_t size) { return size != 1; });
  if (weights == desc.src.dims) return "full";
  if (varying == 0) return "shared";
  if (varying > 1 || weights.size() <= channel || weights[channel] == 1) return "general";
  const std::vector<Block>& blocks = desc.src.layout.blocks;
  if (!blocks.empty()) return blocks.back().dim == channel ? "per_oc_blocked" : "general";
  const Axes axes = axes_of(desc.src);
  return !axes.empty() && axes.front().dim == channel ? "per_oc_n_spatial_c" : "per_oc_n_c_spatial";
}

const char* method(const Plan& plan) {
  for (const Stage& stage : plan.stages) {
    for (const Routine& routine : stage.routines) {
      if (std::holds_alternative<Rows>(routine.work)) return "rows";
      if (const auto* pattern = std::get_if<Pattern>(&routine.work)) {
        return pattern->resident_vectors != 0 ? "resident" : "pattern";
      }
    }
  }
  return "empty";
}

}  // namespace

std::string name_plan(const PreluDesc& desc, const Plan& plan) {
  return std::string("jit:") + broadcast_kind(desc) + ":" + method(plan) +
         (plan.arithmetic.slopes.buffer == Buffer::scratch ? "+repack" : "") +
         (plan.arithmetic.streams ? "+stream" : "");
}

}  // namespace benchjit::prelu
