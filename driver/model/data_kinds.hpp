// The kinds of data that kernels are checked on.
#pragma once

#include <cstdint>

namespace benchjit::driver {

enum class Data : std::uint8_t {
  ordinary,        // Moderate sizes, with every significant bit in use.
  special_values,  // Any bits, with zeros, infinities, NaN, subnormals and each type's limits.
  wide,            // Finite values of many sizes, among them rounding ties.
  small_numbers,   // Whole ones, which are often equal.
  negative,        // All of them.
  special_rows,    // Ordinary, but for some rows that are each hard in their own way.
  peaks,           // Ordinary, with one outstanding element in each row.
  lone_terms,      // In each row one element differs, and the others change no result.
  masked,          // Ordinary, with one entry of each row as a mask leaves it.
  cancelling,      // Terms whose sums are small and exact.
};

}  // namespace benchjit::driver
