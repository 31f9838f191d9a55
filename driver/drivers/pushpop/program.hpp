// The steps that a push-and-pop problem stands for on one ISA.
#pragma once

#include <cstdint>

#include "driver/drivers/pushpop/register_set.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

// What happens to the registers while they are saved.
enum class Body : std::uint8_t { clobber, sysv, win64 };

// Each frame is pushed and overwritten, and all are then popped. With a call for a body, the innermost frame is instead
// what is live across that call. A random program is balanced too.
reference::Program make_program(const PushpopDescriptor& descriptor, Body body, const reference::RegisterFile& file,
                                std::uint64_t seed);

}  // namespace benchjit::driver
