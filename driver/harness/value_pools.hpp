// Random input values, at the speed of a copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "benchjit/data_type.hpp"

namespace benchjit::driver {

enum class Spread : std::uint8_t {
  wild,      // Any bits, with many special values: zeros, infinities, NaN, subnormals and each type's limits.
  ordinary,  // Moderate sizes with every significant bit in use, and a few zeros. Products of two are normal.
  factors,   // Never zero, between 1/8 and 4 in size. Many are short fractions, whose products are rounding ties.
  positive,  // The sizes of those.
  wide,   // Finite, from 2^-24 to 2^33. Many are at or beside a rounding tie, near 1, or where e^x leaves f32's range.
  small,  // Whole numbers from -4 to 4.
};

// A pool is some thousands of values, made on first use. A tensor is pieced together from stretches of a pool that
// start at random places, so it has no period. Each stretch has some of its values' bits flipped in a way of its own,
// so a longer tensor has more distinct values.
class ValuePools {
 public:
  explicit ValuePools(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t seed() const { return seed_; }

  // Subnormal operands are very slow on some CPUs, so a long `wild` tensor is wild at both ends and in one stretch
  // of sixteen, and ordinary elsewhere.
  void fill(std::span<std::byte> tensor, DataType type, Spread spread, std::uint64_t seed);

 private:
  struct Pool {
    std::vector<std::byte> values;
    std::vector<std::byte> free_bits;  // For each value, the bits that may be flipped.
  };

  const Pool& pool(DataType type, Spread spread);

  std::uint64_t seed_;
  std::map<std::pair<DataType, Spread>, Pool> pools_;
};

}  // namespace benchjit::driver
