// Sums, products and extremes over some of a tensor's dimensions, in double precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "reference/core/walk.hpp"

namespace benchjit::reference {

// `careful_sum` keeps what each addition loses, for terms that are themselves f64. An extreme of a NaN is NaN.
enum class Total : std::uint8_t { sum, careful_sum, product, maximum, minimum };

// A table with one total for each element of a layout. Call `clear`, then `take` for each strip, then `finish`.
class Totals {
 public:
  // Keeps a reference.
  Totals(const Layout& layout, Total kind) : layout_(layout), kind_(kind) {}

  // Each thread has a table of its own, which pays only while totals are few beside the terms.
  static int threads_for(const Layout& terms, const Layout& totals, int threads);

  // The most memory that one such table takes.
  static std::size_t bytes_for(const Layout& terms, const Layout& totals, int threads);

  void clear(int threads);

  // `terms` has one for each element of the strip, and is left in pieces. Padding is left out.
  void take(Walk& walk, Values& terms);

  void finish();

  std::span<double> values() { return by_thread_[0].totals; }
  double at(const Index& index) const;
  void read(Walk& walk, Values& values) const { walk.read(layout_, by_thread_[0].totals.data(), values); }

 private:
  struct Table {
    std::vector<double> totals;
    std::vector<double> lost;  // To rounding, in a careful sum.
  };

  Table& table_of(std::size_t thread);

  const Layout& layout_;
  Total kind_;
  std::vector<Table> by_thread_;
};

}  // namespace benchjit::reference
