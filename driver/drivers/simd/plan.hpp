// The parts of --simd: its operations, one problem, and the plan of where its operands lie on each ISA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "benchjit/emit/group.hpp"
#include "driver/model/trial.hpp"
#include "reference/lanes.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

// An operand that the operation doesn't read is set to `dst`.
struct SimdOperands {
  emit::Group dst;
  emit::GroupSource a;
  emit::GroupSource b;
  emit::GroupSource c;
  int shift;
};

enum class Domain : std::uint8_t { any, floats, integers, signed_numbers, f32, s32 };

// The inputs that an operation reads.
enum class Reads : std::uint8_t { nothing, a, a_in_registers, a_and_shift, a_b, a_b_c };

struct SimdOperation {
  std::string_view name;
  reference::LaneOperation model;
  Domain domain;
  Reads reads;
  void (*emit)(const SimdOperands&);

  bool applies_to(DataType type) const;
  std::size_t inputs() const;
};

std::span<const SimdOperation> simd_operations();

enum class Alias : std::uint8_t { none, dst_a, dst_b, a_b, all };
enum class Pressure : std::uint8_t { none, full };
inline constexpr int native_lanes = 0;

// The elements in each input, which are enough for several groups of any width.
inline constexpr std::size_t simd_elements = 128;
inline constexpr std::size_t max_simd_inputs = 3;

struct SimdSpec {
  const SimdOperation* operation;
  DataType type;
  int width;
  Alias alias;
  Pressure pressure;

  std::uint64_t work() const;
  std::unique_ptr<Trial> start(TrialContext& context) const;

  // The bytes of `simd_elements` elements.
  std::size_t row_bytes() const { return simd_elements * static_cast<std::size_t>(bytes_of(type)); }
  // Which input tensor an operand reads: its own, except that b reads a's when the two are aliased.
  std::size_t input_of(std::size_t operand) const;
};

// The aliasing that `alias` comes down to for an operation that has no b, or no a either.
Alias alias_within(const SimdOperation& operation, Alias alias);

// In SimdForm::groups, an operand that is in memory. Any other has the number of its group, and dst's is 0.
inline constexpr int in_memory = -1;

// One use of the verb. A kernel has several, each with a row of its own in the outputs.
struct SimdForm {
  std::array<int, max_simd_inputs> groups;  // For a, b and c.
  int shift;
};

// The count is the same on every ISA.
std::size_t count_forms(const SimdSpec& spec);

struct SimdPlan {
  SimdPlan(const SimdSpec& spec, Isa isa, std::uint64_t seed);

  // Whether the operand has registers that the verb must leave alone.
  bool keeps(const SimdForm& form, std::size_t operand) const { return operand < inputs && form.groups[operand] > 0; }
  bool uses_register(int index) const { return index >= first_register && index < first_register + registers; }

  emit::GroupShape shape;
  std::size_t inputs;
  std::vector<SimdForm> forms;  // The first is timed.
  int groups;
  int registers;  // How many the groups take together. They are consecutive.
  int first_register;
};

// Tensors 0 to 2 are a, b and c.
inline constexpr std::size_t simd_dst = 3;             // A row for each form.
inline constexpr std::size_t simd_operands_after = 4;  // A row for each form and input.
inline constexpr std::size_t simd_state_before = 5;
inline constexpr std::size_t simd_state_after = 6;

// The registers that point to tensors 0 to 4. Every other register holds the machine state under test.
inline constexpr auto simd_pointers = std::to_array<reference::Register>({{reference::RegisterKind::general, 0},
                                                                          {reference::RegisterKind::general, 5},
                                                                          {reference::RegisterKind::general, 12},
                                                                          {reference::RegisterKind::general, 1},
                                                                          {reference::RegisterKind::general, 9}});

std::unique_ptr<Kernel> generate_simd(Isa isa, const SimdSpec& spec, const SimdPlan& plan);

}  // namespace benchjit::driver
