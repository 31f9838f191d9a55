// Sums, products and extremes over some of a tensor's dimensions, in double precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reference/core/vectorised.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::reference {

// `careful_sum` keeps what each addition loses, for terms that are themselves f64. An extreme of a NaN is NaN.
enum class Total : std::uint8_t { sum, careful_sum, product, maximum, minimum };

// A table with one total for each element of a layout.
class Totals {
 public:
  // Keeps a reference.
  Totals(const Layout& layout, Total kind) : layout_(layout), kind_(kind) {}

  // Fills the tables afresh, by a visit of each strip of `terms` that calls their `take`.
  static void add_up(Walker& walker, const Layout& terms, const std::vector<Totals*>& tables,
                     const Walker::Visit& visit);

  // The most memory that one table takes.
  static std::size_t bytes_for(const Layout& terms, const Layout& totals, int threads);

  // `term(i)` is that of the strip's element i. Padding is left out.
  template <class Term>
  void take(Walk& walk, Term term) {
    Room<double> terms;
    for_each_lane(walk.size(), [term, to = terms.data()](std::size_t i) { to[i] = term(i); });
    take_all(walk, terms);
  }

  // Leaves `terms` in pieces.
  void take_all(Walk& walk, Room<double>& terms);

  const std::vector<double>& values() const { return by_thread_[0].totals; }
  double at(const Element& element) const { return values()[element.offset_in(layout_)]; }
  const double* read(Walk& walk, Room<double>& room) const { return walk.read(layout_, values(), room); }

 private:
  struct Table {
    std::vector<double> totals;
    std::vector<double> lost;  // To rounding, in a careful sum.
  };

  Table& table_of(std::size_t thread);
  void join_threads();

  const Layout& layout_;
  Total kind_;
  std::vector<Table> by_thread_;
};

}  // namespace benchjit::reference
