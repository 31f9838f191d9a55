// Calls from generated code to ordinary functions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

enum class Abi : std::uint8_t { system_v, win64 };

struct Call {
  Abi abi;
  const void* function;
  std::vector<Xbyak::Reg64> arguments{};  // Integers and pointers: up to six for System V, four for Win64.
  std::optional<Xbyak::Reg64> result{};
};

// The registers in `live` that a function of this ABI may destroy, judged at the widths that the list gives them.
RegisterList at_risk(Abi abi, const RegisterList& live);

// Saves the registers in `live` that are at risk, aligns the stack, passes the arguments, calls and restores. The flags
// are lost.
void call_function(Generator& generator, const Call& call, const RegisterList& live);
// The same, where every register that has been taken from the generator's pools counts as live.
void call_function(Generator& generator, const Call& call);

}  // namespace benchjit::emit
