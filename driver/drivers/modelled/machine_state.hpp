// The whole machine's state as a tensor: its data, its registers' names, and its comparison with the model.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "benchjit/isa.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

inline constexpr std::array<std::string_view, 16> general_register_names{
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"};

constexpr reference::RegisterFile register_file(Isa isa) {
  return {info(isa).vector_registers, info(isa).vector_bytes, info(isa).opmask_registers};
}

std::string register_name(const reference::Register& reg);

inline Tensor state_tensor(std::string_view name, int file_id, Role role) {
  return {std::string(name), file_id, role, sizeof(reference::MachineState), alignof(reference::MachineState)};
}

// Random bits. Each flag is set in one pass and clear in the next.
void fill_state(const Pass& pass, reference::MachineState& state);

// Zero where any value is right.
void write_state(const reference::Machine& model, reference::MachineState& state);

void verify_state(const reference::Machine& model, const reference::MachineState& before,
                  const reference::MachineState& after, Findings& findings);

}  // namespace benchjit::driver
