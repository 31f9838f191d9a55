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

// Those of `live` that a function may destroy, at the widths named.
RegisterList at_risk(Abi abi, const RegisterList& live);

// Saves those of `live` that are at risk, aligns the stack, passes the arguments, calls and restores. Flags are lost.
void call_function(Generator& generator, const Call& call, const RegisterList& live);
// The same, where the registers that are live are those taken from the pools.
void call_function(Generator& generator, const Call& call);

}  // namespace benchjit::emit
