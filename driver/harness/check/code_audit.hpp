// What can be learnt from generated code without running it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "benchjit/isa.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Finds instructions outside the ISA, if there is one, bytes that don't decode, and a path that returns without
// `vzeroupper`.
void audit(Instructions function, std::optional<Isa> isa, Findings& findings);

// Many problems of a batch generate the same code, and decoding it can take longer than checking them.
class Auditor {
 public:
  void audit(Instructions function, std::optional<Isa> isa, Findings& findings);

 private:
  std::unordered_map<std::string, Isa> clean_;  // With the ISA that each was last found within.
  std::size_t bytes_ = 0;
};

// Why the ISA can't run the compiled instruction that these bytes start with: `is AVX2, which avx lacks`. Nothing if it
// can.
std::optional<std::string> objection_to_compiled(Instructions bytes, Isa isa);

// The instruction that these bytes start with, in Intel syntax.
std::string first_instruction(Instructions bytes);

// One line for each instruction: offset, bytes and Intel syntax.
std::string disassemble(Instructions function);

}  // namespace benchjit::driver
