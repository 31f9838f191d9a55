#include "driver/drivers/tensor/probes.hpp"

#include <algorithm>
#include <set>

namespace benchjit::driver {
namespace {

constexpr std::int64_t longest_searched_row = 4096;

// Checking this many elements takes a few hundredths of a second.
constexpr std::int64_t affordable_elements = std::int64_t{1} << 22;

std::int64_t parts_of(std::int64_t whole, std::int64_t part) { return (whole + part - 1) / part; }

// Deals the chosen positions to the rows, starting further along the list in each call. Every position is tried in some
// row. If there are as many calls as positions, every position is tried in every row.
PlacesByCall spread_over_calls(const Rows& rows, const std::set<std::int64_t>& chosen, std::int64_t wanted_calls) {
  const std::vector<std::int64_t> places(chosen.begin(), chosen.end());
  const std::int64_t count = std::ssize(places);
  const std::int64_t calls = std::clamp(wanted_calls, parts_of(count, rows.planted_count()), count);
  PlacesByCall by_call(static_cast<std::size_t>(calls));
  for (std::int64_t call = 0; call < calls; ++call) {
    for (std::int64_t row = 0; row < std::min(rows.planted_count(), count); ++row) {
      by_call[static_cast<std::size_t>(call)].push_back(
          places[static_cast<std::size_t>((call * count / calls + row) % count)]);
    }
  }
  return by_call;
}

// Nothing is cut at a row's start.
void add_both_sides(std::int64_t cut, std::set<std::int64_t>& places) {
  if (cut > 0) places.insert({cut - 1, cut});
}

// Where a kernel is likely to cut this many elements among its threads. It may deal out single elements or blocks. The
// remainder may all go to the last thread, the shares may be rounded up so that the last is short, the first threads
// may get one more each, or the remainder may be spread evenly.
std::vector<std::int64_t> likely_cuts(std::int64_t elements, std::int64_t threads) {
  std::vector<std::int64_t> cuts;
  for (const std::int64_t block : {1, 4, 8, 16, 32, 64}) {
    for (const std::int64_t blocks : {elements / block, parts_of(elements, block)}) {
      const std::int64_t each = blocks / threads;
      const std::int64_t left = blocks % threads;
      for (std::int64_t thread = 1; thread < threads; ++thread) {
        for (const std::int64_t more :
             {std::int64_t{0}, left > 0 ? thread : 0, std::min(thread, left), left * thread / threads}) {
          cuts.push_back((each * thread + more) * block);
        }
      }
    }
  }
  return cuts;
}

}  // namespace

PlacesByCall telling_places(const Rows& rows, std::span<const std::int64_t> share_starts) {
  // With at least as many rows as positions, the ordinary pass of peaks has already tried every position.
  if (rows.length() <= rows.planted_count() || rows.count() == 0) return {};
  std::set<std::int64_t> places;
  for (const std::int64_t offset : share_starts) add_both_sides(rows.place_of(offset).value_or(0), places);
  // With few rows, a thread's share may start in just one of them, so every row must try every position.
  const bool are_few = rows.count() <= 2 * std::ssize(share_starts) + 1;
  PlacesByCall by_call = spread_over_calls(rows, places, are_few ? std::ssize(places) : 0);
  if (rows.count() == 1) by_call.push_back({0});
  return by_call;
}

PlacesByCall searching_places(const Rows& rows, int threads) {
  const std::int64_t length = rows.length();
  if (length < 2 || rows.count() == 0) return {};
  const std::int64_t affordable_calls = affordable_elements / length / rows.count();
  const bool is_short = length <= longest_searched_row;
  const std::int64_t at_each_end =
      is_short ? length : std::clamp<std::int64_t>(2 * affordable_elements / length, 1, 64);
  std::set<std::int64_t> places;
  for (std::int64_t place = 0; place < at_each_end; ++place) places.insert({place, length - 1 - place});
  if (is_short) return spread_over_calls(rows, places, affordable_calls);

  for (const std::int64_t cut : likely_cuts(length, threads)) add_both_sides(cut % length, places);
  if (threads == 1 || rows.count() >= 2 * std::int64_t{threads})
    return spread_over_calls(rows, places, affordable_calls);
  // A kernel may divide a few rows as one long array. Each cut then lies in just one row, so every row tries them all.
  for (const std::int64_t cut : likely_cuts(rows.count() * length, threads)) add_both_sides(cut % length, places);
  return spread_over_calls(rows, places, std::ssize(places));
}

}  // namespace benchjit::driver
