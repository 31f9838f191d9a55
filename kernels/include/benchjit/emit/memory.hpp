// Loads and stores of whole and partial vectors. None touches a byte beyond the elements named.
#pragma once

#include <cstdint>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

enum class TailStrategy : std::uint8_t {
  hardware_mask,
  pieces,  // Moves of 16, 8, 4, 2 and 1 bytes.
};

// A partial vector needs more than the hardware mask if there is none, or if its element is smaller than the granule.
constexpr TailStrategy tail_strategy(Isa isa, int element_bytes) {
  const int granule = info(isa).mask_granule;
  return granule != 0 && element_bytes >= granule ? TailStrategy::hardware_mask : TailStrategy::pieces;
}

// The first `count` lanes; the dead lanes are zero.
Vec load(Generator& generator, VecShape shape, const Xbyak::RegExp& from, int count);
void store(const Xbyak::RegExp& to, const Vec& value, int count);

// One element of 4 or 8 bytes, in every lane.
Vec load_broadcast(Generator& generator, VecShape shape, const Xbyak::RegExp& from);

// A store that bypasses the caches, for an address that is a multiple of `alignment` (16 or more). An `sfence` must
// follow before another thread reads the data.
void store_streaming(const Xbyak::RegExp& to, const Vec& value, int count, int alignment);

}  // namespace benchjit::emit
