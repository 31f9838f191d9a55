// Loads and stores of whole and partial vectors. None touches a byte beyond the elements named.
#pragma once

#include <cstdint>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

enum class TailStrategy : std::uint8_t {
  hardware_mask,
  pieces,  // Moves of 16, 8, 4, 2 and 1 bytes.
};

// How a partial vector is moved. It takes pieces if the ISA has no masks, or none for elements this small.
constexpr TailStrategy tail_strategy(Isa isa, int element_bytes) {
  const int granule = info(isa).mask_granule;
  return granule != 0 && element_bytes >= granule ? TailStrategy::hardware_mask : TailStrategy::pieces;
}

// Whether a load of `count` lanes uses a hardware mask. If `count` is a power of two, one ordinary move is faster.
// Stores use a mask only from AVX-512 up.
constexpr bool uses_mask(Isa isa, DataType type, int count) {
  return (count & (count - 1)) != 0 && tail_strategy(isa, bytes_of(type)) == TailStrategy::hardware_mask;
}

// These move the first `count` lanes. A load fills the other lanes, the dead ones, with the bits `neutral`: see
// neutral_bits().
Vec load(Generator& generator, VecShape shape, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void load(const Vec& dst, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void store(const Xbyak::RegExp& to, const Vec& value, int count);
// The same without a mask, for a store whose next bytes are soon loaded, as the next row is in place. A load from
// anywhere within a masked store's register width must wait for that store.
void store_unmasked(const Xbyak::RegExp& to, const Vec& value, int count);
// Stores the first `count` lanes, `spacing` elements apart. The gaps are left alone.
void store_spaced(const Xbyak::RegExp& to, const Vec& value, int count, int spacing);

// Sets the lanes from `count` on to the bits `neutral`. They must be zero beforehand.
void fill_dead_lanes(const Vec& value, int count, std::uint64_t neutral);

// Loads one element of 4 or 8 bytes into every lane.
Vec load_broadcast(Generator& generator, VecShape shape, const Xbyak::RegExp& from);
void load_broadcast(const Vec& dst, const Xbyak::RegExp& from);

// A store that bypasses the caches, for an address that is a multiple of `alignment` (16 or more). An `sfence` must
// follow before another thread reads the data.
void store_streaming(const Xbyak::RegExp& to, const Vec& value, int count, int alignment);

// Copies memory with `rep movsb`. Every register keeps its value.
void move_string(Generator& generator, const Xbyak::Reg64& to, const Xbyak::Reg64& from, const Xbyak::Reg64& bytes);

}  // namespace benchjit::emit
