// What can be learnt from generated code without running it.
#pragma once

#include <string>

#include "benchjit/isa.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Finds instructions outside the ISA, bytes that don't decode, and a path that returns without `vzeroupper`.
void audit(Instructions function, Isa isa, Findings& findings);

// One line for each instruction: offset, bytes and Intel syntax.
std::string disassemble(Instructions function);

}  // namespace benchjit::driver
