// Turns a push-and-pop program into code.
#pragma once

#include <cstddef>

#include "benchjit/code.hpp"
#include "driver/drivers/pushpop/savers.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

inline constexpr std::size_t pushpop_before = 0;
inline constexpr std::size_t pushpop_after = 1;

// An experiment (driver/drivers/modelled/experiment.hpp) between those two tensors. `saver` emits into `generator`.
Code generate_pushpop(emit::Generator& generator, Saver& saver, const reference::Program& program);

}  // namespace benchjit::driver
