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

// Whether a load of `count` lanes uses the hardware mask. One ordinary move of a power of two beats any mask. A store
// uses it only from AVX-512 up.
constexpr bool uses_mask(Isa isa, DataType type, int count) {
  return (count & (count - 1)) != 0 && tail_strategy(isa, bytes_of(type)) == TailStrategy::hardware_mask;
}

// The first `count` lanes. The dead lanes hold the bits `neutral`: see neutral_bits().
Vec load(Generator& generator, VecShape shape, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void load(const Vec& dst, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void store(const Xbyak::RegExp& to, const Vec& value, int count);
// The first `count` lanes, each `spacing` elements after the last. The gaps are left alone.
void store_spaced(const Xbyak::RegExp& to, const Vec& value, int count, int spacing);

// Gives the lanes from `count` on, which must be zero, the bits `neutral`.
void fill_dead_lanes(const Vec& value, int count, std::uint64_t neutral);

// One element of 4 or 8 bytes, in every lane.
Vec load_broadcast(Generator& generator, VecShape shape, const Xbyak::RegExp& from);
void load_broadcast(const Vec& dst, const Xbyak::RegExp& from);

// A store that bypasses the caches, for an address that is a multiple of `alignment` (16 or more). An `sfence` must
// follow before another thread reads the data.
void store_streaming(const Xbyak::RegExp& to, const Vec& value, int count, int alignment);

// Copies memory with `rep movsb`. Every register keeps its value.
void move_string(Generator& generator, const Xbyak::Reg64& to, const Xbyak::Reg64& from, const Xbyak::Reg64& bytes);

}  // namespace benchjit::emit
