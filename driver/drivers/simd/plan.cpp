#include "driver/drivers/simd/plan.hpp"

#include <algorithm>

#include "driver/base/random.hpp"

namespace benchjit::driver {
namespace {

using GroupNumbers = std::array<int, max_simd_inputs>;

GroupNumbers groups_under(Alias alias) {
  constexpr std::array<GroupNumbers, 5> by_alias{{{1, 2, 3}, {0, 1, 2}, {1, 0, 2}, {1, 1, 2}, {0, 0, 1}}};
  return by_alias[static_cast<std::size_t>(alias)];
}

// Shift counts at the edges of the lane and of its halves, where an emulation is most likely to go wrong.
std::vector<int> shifts_for(DataType type) {
  return bytes_of(type) == 4 ? std::vector{7, 0, 1, 16, 31} : std::vector{7, 0, 1, 31, 32, 33, 63};
}

// First with registers alone, then with every operand in memory that can be.
std::vector<SimdForm> wanted_forms(const SimdSpec& spec) {
  const SimdOperation& operation = *spec.operation;
  GroupNumbers registers = groups_under(spec.alias);
  std::fill(registers.begin() + operation.inputs(), registers.end(), 0);
  std::vector<SimdForm> forms;
  for (const int shift : operation.reads == Reads::a_and_shift ? shifts_for(spec.type) : std::vector{0}) {
    forms.push_back({registers, shift});
  }
  GroupNumbers memory = registers;
  const int first_group = operation.reads == Reads::a ? 0 : registers[0];
  std::ranges::replace_if(
      memory, [&](int group) { return group > first_group; }, in_memory);
  if (memory != registers) forms.push_back({memory, 0});
  return forms;
}

}  // namespace

std::uint64_t SimdSpec::work() const { return 2 * (1 + max_simd_inputs) * row_bytes(); }

std::size_t SimdSpec::input_of(std::size_t operand) const {
  return operand == 1 && (alias == Alias::a_b || alias == Alias::all) ? 0 : operand;
}

Alias alias_within(const SimdOperation& operation, Alias alias) {
  if (operation.inputs() >= 2) return alias;
  return operation.inputs() == 1 && groups_under(alias)[0] == 0 ? Alias::dst_a : Alias::none;
}

std::size_t count_forms(const SimdSpec& spec) { return wanted_forms(spec).size(); }

SimdPlan::SimdPlan(const SimdSpec& spec, Isa isa, std::uint64_t seed)
    : shape{spec.type, spec.width == native_lanes ? emit::native_width(isa, spec.type) : spec.width},
      inputs(spec.operation->inputs()),
      forms(wanted_forms(spec)) {
  // Sixteen xmm hold only two groups of eight, so c, and then b, may have to stay in memory.
  const int per_group = emit::registers_for(isa, shape);
  const int available = info(isa).vector_registers;
  groups = std::min(std::ranges::max(forms[0].groups) + 1, available / per_group);
  std::ranges::replace_if(
      forms[0].groups, [&](int group) { return group >= groups; }, in_memory);
  registers = groups * per_group;
  first_register = Random(seed).between(0, available - registers);
}

}  // namespace benchjit::driver
