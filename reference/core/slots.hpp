// Lets a loop over a strip use a table that has one entry for each row, without a copy of it for each element.
//
// The strip is cut into spans. Within a span, the entries that its elements use repeat every 16 elements, so a loop
// needs only 16 copies of them, which are the span's slots. A long row is one span, and so are a few rows whose
// elements alternate. In any other layout each span is 16 elements long, and so each element has a slot of its own.
#pragma once

#include "reference/core/vectorised.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::reference {

class Slots {
 public:
  static constexpr std::size_t per_span = 16;

  // For the strip that `walk` is at, and for tables in that layout.
  Slots(Walk& walk, const Layout& table);

  // The entry of each slot.
  template <class Real>
  const Real* read(const std::vector<Real>& table, Room<Real>& room) const {
    if (!are_shared()) return walk_.read(table_, table, room);
    for_each_run([&](const Run& run) {
      for (std::size_t i = 0; i < run.length; ++i)
        room[run.start + i] = table[static_cast<std::size_t>(run.partner + static_cast<std::int64_t>(i) * run.stride)];
    });
    return room.data();
  }

  // Calls `body(i, slot)` for each element i of the strip. What one call writes, no other may read or write.
  template <class Body>
  void for_each_element(const Body& body) const {
    vectorised([&body, size = walk_.size(), span_size = span_size_] {
      const Body own = body;
      for (std::size_t i = 0, slot = 0; i < size; slot += per_span) {
        const std::size_t end = std::min(i + span_size, size);
        const auto visit = [&](std::size_t element, std::size_t lane) { own(element, slot + lane); };
        for_whole_vectors(i, end, visit);
        for_the_rest(i, end, visit);
      }
    });
  }

  // `terms(i, slot)` gives an array with one term for each of `sums`. Sets each slot to the sum over its elements.
  template <std::size_t count, class Terms>
  void add_up(const Terms& terms, std::array<Room<double>, count>& sums) const {
    const auto for_each_sum = [](const auto& body) {
#pragma omp simd
      for (std::size_t lane = 0; lane < per_span; ++lane) {
        for (std::size_t sum = 0; sum < count; ++sum) body(sum, lane);
      }
    };
    vectorised([&terms, for_each_sum, to = sums.data(), size = walk_.size(), span_size = span_size_] {
      const Terms own = terms;
      for (std::size_t i = 0, slot = 0; i < size; slot += per_span) {
        const std::size_t end = std::min(i + span_size, size);
        std::array<std::array<double, per_span>, count> in_registers;
        for_each_sum([&](std::size_t sum, std::size_t lane) { in_registers[sum][lane] = 0; });
        for_whole_vectors(i, end, [&](std::size_t element, std::size_t lane) {
          const std::array<double, count> each = own(element, slot + lane);
          for (std::size_t sum = 0; sum < count; ++sum) in_registers[sum][lane] += each[sum];
        });
        for_each_sum([&](std::size_t sum, std::size_t lane) { to[sum][slot + lane] = in_registers[sum][lane]; });
        for_the_rest(i, end, [&](std::size_t element, std::size_t lane) {
          const std::array<double, count> each = own(element, slot + lane);
          for (std::size_t sum = 0; sum < count; ++sum) to[sum][slot + lane] += each[sum];
        });
      }
    });
  }

  // If not, each element has its own slot, and `slot` equals `i`.
  bool are_shared() const { return span_size_ > per_span; }

  // If they are shared, says which entries they stand for. A run's `start` and `length` count slots.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    std::size_t slot = 0;
    const auto visit_next = [&](Run run) {
      run.start = std::exchange(slot, slot + run.length);
      visit(run);
    };
    if (per_span % partners_->period() != 0)
      return partners_->for_each_run([&](const Run& row) { visit_next({0, per_span, row.partner, 0}); });
    while (slot < per_span) partners_->for_each_run(visit_next);
  }

 private:
  // These two advance `i` to `end`. The inner loop's fixed length lets the compiler make straight vector code of it.
  template <class Body>
  static void for_whole_vectors(std::size_t& i, std::size_t end, const Body& body) {
    for (; i + per_span <= end; i += per_span) {
      const std::size_t first = i;
#pragma omp simd
      for (std::size_t lane = 0; lane < per_span; ++lane) body(first + lane, lane);
    }
  }

  template <class Body>
  static void for_the_rest(std::size_t& i, std::size_t end, const Body& body) {
    const std::size_t first = std::exchange(i, end);
#pragma GCC unroll 1
    for (std::size_t element = first; element < end; ++element) body(element, element - first);
  }

  Walk& walk_;
  const Layout& table_;
  const Strips* partners_;
  std::size_t span_size_ = per_span;
};

}  // namespace benchjit::reference
