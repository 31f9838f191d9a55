#include "engine/plan/planning.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/axes.hpp"
#include "engine/plan/calls.hpp"

namespace benchjit::engine {

Planning::Planning(Computation computation, const Machine& machine)
    : computation_(std::move(computation)), machine_(machine), vector_bytes_(info(machine.isa).vector_bytes) {
  for (const Operand& operand : computation_.operands) {
    vector_bytes_ = std::min(vector_bytes_, emit::vector_bytes(machine.isa, operand.tensor.type));
  }
}

View Planning::view(OperandId operand) {
  const TensorDesc& desc = tensor(operand);
  if (const std::optional<Arg> arg = computation_[operand].arg) {
    std::vector<Arg>& known = plan_.arguments;
    const auto index = static_cast<std::size_t>(std::ranges::find(known, *arg) - known.begin());
    if (index == known.size()) known.push_back(*arg);
    return {first_argument_buffer + index, 0, desc.type};
  }
  if (!views_.contains(operand)) place(operand, allocate(elements_of(desc), desc.type));
  return views_.at(operand);
}

OperandId Planning::stand_in(OperandId operand, const TensorDesc& like) {
  for (const auto& [original, copy] : stand_ins_) {
    if (original == operand && is_argument(operand) && tensor(copy) == like) return copy;
  }
  return stand_ins_.emplace(operand, computation_.temporary(like))->second;
}

View Planning::allocate(std::int64_t elements, DataType type) {
  const View view{scratch_buffer, plan_.scratch_bytes, type};
  plan_.scratch_bytes += table_bytes(elements, type);
  note_handing_over(table_bytes(elements, type));
  return view;
}

Slabs Planning::allocate_slabs(std::int64_t bytes, int shares) {
  if (bytes == 0) return {};
  const std::int64_t gap = shares > 1 ? slab_gap_bytes : 0;
  const Slabs slabs{plan_.scratch_bytes + gap, bytes + gap};
  plan_.scratch_bytes = slabs.byte_offset + slabs.bytes * shares;
  return slabs;
}

void Planning::add_stage(std::vector<Routine> routines, const Sharing& sharing) {
  if (routines.empty()) return;
  std::vector<std::vector<Call>> shares = share_out(routines, sharing.shares);
  plan_.stages.push_back({std::move(routines), std::move(shares), sharing.slabs});
  saved_effort_ += sharing.effort - sharing.effort / sharing.shares;
  if (sharing.shares == 1) unshared_effort_ += sharing.effort;
}

// Between two shared stages, a thread mostly reads what it wrote itself. What a stage on one thread reads or writes has
// to travel between the cores.
bool Planning::loses_by_threads() const {
  return saved_effort_ != 0 && saved_effort_ < crossing_cost * std::min(handed_bytes_, unshared_effort_);
}

}  // namespace benchjit::engine
