#include "reference/core/slots.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "reference/core/totals.hpp"

namespace benchjit::reference {
namespace {

// Long rows, short ones, rows that alternate, rows longer than a strip, and padding.
std::vector<Layout> assorted_layouts() {
  using Order = std::vector<std::size_t>;
  std::vector<Layout> layouts;
  for (const Index& dims : {Index{1, 1, 70}, Index{3, 2, 1024}, Index{5, 7, 300}, Index{2, 16, 131}, Index{9, 50, 5},
                            Index{2, 2, 2500}, Index{3, 8, 64}}) {
    for (const Order& order : {Order{0, 1, 2}, Order{0, 2, 1}, Order{2, 1, 0}}) layouts.emplace_back(dims, order);
    for (const std::size_t dim : Order{1, 2}) layouts.emplace_back(dims, Order{0, 1, 2}, std::vector<Block>{{dim, 8}});
  }
  return layouts;
}

// Gives each strip to the next of three threads' tables.
constexpr Team three_in_turn{3, [](std::size_t count, std::size_t, int threads, const Team::Work& work) {
                               for (std::size_t i = 0; i < count; ++i)
                                 work(i, i + 1, i % static_cast<std::size_t>(threads));
                             }};

// Each term is a whole number that depends on its element and on its row's entry, so any order gives the same sums.
TEST(Slots, EachElementReadsItsOwnRowAndAddsToItsOwnRowAndColumn) {
  int shared = 0;
  for (const Layout& layout : assorted_layouts()) {
    const Layout by_row = layout.rows_along(2);
    const Layout by_column = layout.plain({1, 1, layout.dims()[2]});
    std::vector<double> entries(static_cast<std::size_t>(by_row.size()));
    std::iota(entries.begin(), entries.end(), 1);
    std::vector<double> row_sums(entries.size());
    std::vector<double> column_sums(static_cast<std::size_t>(by_column.size()));
    for (std::int64_t offset = 0; offset < layout.size(); ++offset) {
      const Index index = layout.index_of(offset);
      if (layout.is_padding(index)) continue;
      const auto row = static_cast<std::size_t>(by_row.broadcast_offset_of(index));
      row_sums[row] += entries[row] * static_cast<double>(offset + 1);
      column_sums[static_cast<std::size_t>(index[2])] += entries[row] * static_cast<double>(offset + 1);
    }

    Walker walker;
    Totals of_rows(by_row, Total::sum);
    Totals of_columns(by_column, Total::sum);
    for (const Team& team : {Team{}, three_in_turn}) {
      walker.start({}, team);
      Totals::add_up(walker, layout, {&of_rows, &of_columns}, [&](Walk& walk) {
        const Slots slots(walk, by_row);
        shared += slots.are_shared() ? 1 : 0;
        Room<double> room;
        const auto terms = [entry = slots.read(entries, room), first = walk.strips().start()](std::size_t i,
                                                                                              std::size_t slot) {
          return std::array{entry[slot] * static_cast<double>(first + i + 1)};
        };
        Totals::take_by_slot<1>(walk, slots, {&of_rows}, terms);
        Totals::take_by_element<1>(walk, slots, {&of_columns}, terms);
      });
      ASSERT_EQ(of_rows.values(), row_sums) << testing::PrintToString(layout.dims());
      ASSERT_EQ(of_columns.values(), column_sums) << testing::PrintToString(layout.dims());
    }
  }
  EXPECT_GT(shared, 50);
}

}  // namespace
}  // namespace benchjit::reference
