// Functions that destroy all that their ABI lets them, for generated code to call.
#pragma once

#include "benchjit/emit/calls.hpp"

namespace benchjit::driver {

// It uses only this ISA's registers. The Win64 one is the compiler's own `ms_abi`, which shares no table with ours.
emit::Call destructive_call(emit::Abi abi, Isa isa);

// Since this thread last asked: `rsp` modulo 16 at a call where that was not 0, or else 0.
unsigned take_call_misalignment();

}  // namespace benchjit::driver
