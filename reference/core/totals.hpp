// Sums, products and extremes over some of a tensor's dimensions, in double precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "reference/core/slots.hpp"

namespace benchjit::reference {

// `careful_sum` keeps what each addition loses, for terms that are themselves f64. An extreme of a NaN is NaN.
enum class Total : std::uint8_t { sum, careful_sum, product, maximum, minimum };

// A table with one total for each element of a layout, such as one for each row of a tensor.
class Totals {
 public:
  // The layout must outlive this.
  Totals(const Layout& layout, Total kind) : layout_(layout), kind_(kind) {}

  // Clears the tables, and calls `visit` for each strip of `terms`, which should pass its terms to one of the `take`
  // functions.
  static void add_up(Walker& walker, const Layout& terms, const std::vector<Totals*>& tables,
                     const Walker::Visit& visit);

  // The most memory that one table takes.
  static std::size_t bytes_for(const Layout& terms, const Layout& totals, int threads);

  // Adds the strip's terms. `term(i)` gives the one for element i. Padding is left out.
  template <class Term>
  void take(Walk& walk, Term term) {
    Room<double> terms;
    for_each_lane(walk.size(), [term, to = terms.data()](std::size_t i) { to[i] = term(i); });
    take_all(walk, terms);
  }

  // The same from an array, which it overwrites.
  void take_all(Walk& walk, Room<double>& terms);

  // Adds to several tables of sums in one loop. `terms(i, slot)` gives an array with the term of the strip's element i
  // for each table. The tables have the layout of `slots`.
  template <std::size_t count, class Terms>
  static void take_by_slot(Walk& walk, const Slots& slots, const std::array<Totals*, count>& tables, Terms terms) {
    std::array<Room<double>, count> sums;
    slots.add_up(terms, sums);
    for (std::size_t i = 0; i < count; ++i) tables[i]->take_slots(walk, slots, sums[i]);
  }

  // The same for tables in another layout, such as those of columns when the slots are for rows.
  template <std::size_t count, class Terms>
  static void take_by_element(Walk& walk, const Slots& slots, const std::array<Totals*, count>& tables, Terms terms) {
    std::array<double*, count> sums;
    for (std::size_t i = 0; i < count; ++i) sums[i] = tables[i]->pending_sums(walk);
    slots.for_each_element([terms, sums](std::size_t i, std::size_t slot) {
      const std::array<double, count> each = terms(i, slot);
      for (std::size_t table = 0; table < count; ++table) sums[table][i] += each[table];
    });
    for (Totals* table : tables) table->take_pending_unless_steady(walk);
  }

  void set_to_zero() { table_of(0).totals.assign(static_cast<std::size_t>(layout_.size()), 0); }

  const Layout& layout() const { return layout_; }
  const std::vector<double>& values() const { return by_thread_[0].totals; }
  double at(const Element& element) const { return values()[element.offset_in(layout_)]; }
  const double* read(Walk& walk, Room<double>& room) const { return walk.read(layout_, values(), room); }

 private:
  struct Table {
    std::vector<double> totals;
    std::vector<double> lost;  // What rounding has taken from each total of a careful sum.
    // A sum for each place in a strip. If every strip adds to the same totals, these are taken only after the last.
    std::unique_ptr<Room<double>> pending;
  };

  Table& table_of(std::size_t thread);
  void take_slots(Walk& walk, const Slots& slots, Room<double>& sums);
  double* pending_sums(Walk& walk);
  void take_pending_unless_steady(Walk& walk);
  void take_all_pending(Walker& walker, const Layout& terms);
  void join_threads();

  const Layout& layout_;
  Total kind_;
  std::vector<Table> by_thread_;
};

}  // namespace benchjit::reference
