// A push-and-pop problem as it is written, and the steps that it stands for on one ISA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reference/machine.hpp"

namespace benchjit::driver {

inline constexpr std::size_t max_set_bytes = 4096;
inline constexpr std::size_t max_frames = 64;
inline constexpr int max_random_steps = 10'000;

// The value of Register::bytes that stands for `vmm`.
inline constexpr int widest_vector = 0;

struct RegisterSet {
  std::vector<reference::Register> named;
  bool all = false;

  // The set on one ISA: each register once, at the greatest width named. It may include registers that the ISA lacks.
  std::vector<reference::Register> on(const reference::RegisterFile& file) const;
};

struct PushpopDescriptor {
  std::string text;                 // In lower case.
  std::vector<RegisterSet> frames;  // Outermost first. None for a random program.
  int random_steps = 0;
};

// Throws std::invalid_argument, saying what would be right.
PushpopDescriptor parse_pushpop_descriptor(std::string_view text);

// What happens to the registers while they are saved.
enum class Body : std::uint8_t { clobber, sysv, win64 };

// Each frame is pushed and overwritten, and all are then popped. If the body is a call, the innermost frame instead
// lists the registers that must survive that call. A random program also pops all that it pushes.
reference::Program make_program(const PushpopDescriptor& descriptor, Body body, const reference::RegisterFile& file,
                                std::uint64_t seed);

}  // namespace benchjit::driver
