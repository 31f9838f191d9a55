// The values of one side of a product, and of its scales and zero points. Each follows from a seed and its place alone,
// so that the second half of a line along K can mirror the first.
#pragma once

#include <cstdint>
#include <span>

#include "driver/model/data_kinds.hpp"
#include "reference/core/lines.hpp"
#include "reference/ops/matmul.hpp"

namespace benchjit::driver {

struct FactorRecipe {
  Data data;
  std::uint64_t seed;
  std::int64_t turn;  // Lines take turns at being special, from here.
  std::int64_t depth;
  bool is_src;
  bool is_floating;
  bool is_negated = false;         // In the mirrored half of terms that cancel.
  bool has_lone_rows = false;      // Among ordinary ones.
  int bits = 24;                   // How many of a float's are significant.
  std::int64_t block = 0;          // Unless it is 0, quantizing blocks of so many to s8 changes nothing.
  std::int64_t tested_block = 0;   // Unless it is 0, every second line tests how a block of so many is rounded.
  bool has_equal_terms = false;    // Only a sum of integers can take them: a float's roundings would all go one way.
  reference::Range limits{};       // Of an integer.
  double reach = 0;                // How far it lies from its zero point, at most.
  std::span<const double> wild{};  // For special values.

  // Of one line.
  Data data_of(std::int64_t line) const;
};

// `values` hold the zero points at first.
void draw_factor(const FactorRecipe& recipe, const reference::Stretch& at, double* values);

// These are lines of `length` groups. Neighbouring scales differ, and are near `usual`, which is a power of two.
struct GroupRecipe {
  std::uint64_t seed;
  std::int64_t length;
  bool is_mirrored;

  void draw_scales(const reference::Stretch& at, double usual, bool are_powers_of_two, double* scales) const;
  void draw_zero_points(const reference::Stretch& at, reference::Range limits, double* points) const;
};

}  // namespace benchjit::driver
