// Cuts a tensor into strips, which are up to 2,048 elements that are neighbours in memory. It also says where each
// element's partner lies, which is the element with the same index in a second tensor that is broadcast to the first.
// Loops over a strip are then plain loops over arrays, whatever the two layouts are.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "reference/core/layout.hpp"

namespace benchjit::reference {

// A run is some consecutive elements of a strip whose partners are evenly spaced.
struct Run {
  std::size_t start;  // Within the strip.
  std::size_t length;
  std::int64_t partner;  // The offset of the first one's partner.
  std::int64_t stride;
};

class Strips {
 public:
  static constexpr std::size_t max_size = 2048;

  // Both layouts must outlive this. Each dimension has the same size in both, or is 1 in one of them.
  Strips(const Layout& walked, const Layout& partner);

  std::int64_t count() const { return count_; }

  // Whether there are several strips and they all have the same partners. A short strip has only the first of them.
  bool is_steady() const { return is_steady_; }

  // Makes one of the `count()` strips the current one, which the functions below are about.
  void seek(std::int64_t strip);

  std::size_t start() const { return static_cast<std::size_t>(start_); }
  std::size_t size() const { return size_; }

  // Partners and padding repeat after this many elements. It divides `size()`.
  std::size_t period() const { return std::min(period_, size_); }

  // Calls `visit` with each run of the first period. Padding is in no run.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (const Run& run : runs_) {
      if (run.start >= size_) return;
      visit(Run{run.start, std::min(run.length, size_ - run.start), base_ + run.partner, run.stride});
    }
  }

  // Calls `visit` with each place in the strip that isn't padding.
  template <class Visit>
  void for_each_element(const Visit& visit) const {
    for (std::size_t first = 0; first < size_; first += period_) {
      for_each_run([&](const Run& run) {
        for (std::size_t i = 0; i < run.length; ++i) visit(first + run.start + i);
      });
    }
  }

  // Returns `place`, or an earlier element if `place` is padding, or nothing if the whole strip is padding.
  std::optional<std::size_t> element_near(std::size_t place) const;

  // The offset of an element's partner. The element mustn't be padding.
  std::size_t partner_of(std::size_t element) const;

  // If the strip consists of equally long runs that each have one partner, their length. Otherwise 0.
  std::size_t elements_per_partner() const;

  bool has_padding() const { return !padding_.empty(); }

  // Calls `visit(start, length)` for the padding of the whole strip.
  template <class Visit>
  void for_each_padding(const Visit& visit) const {
    for (const Run& run : padding_) {
      for (std::size_t start = run.start; start < size_; start += period_) {
        visit(start, std::min(run.length, size_ - start));
      }
    }
  }

  // These take an array with one element for each of the strip's.
  void zero_padding(void* elements, std::size_t element_bytes) const;
  void repeat_period(void* elements, std::size_t element_bytes) const;

  // Copies the partners of the first period from a whole tensor. Padding gathers zero.
  void gather(const void* partners, void* elements, std::size_t element_bytes) const;

  // As `gather`, but from a tensor that repeats the `cycle` elements at `partners` endlessly.
  void gather_cyclic(const void* partners, std::size_t cycle, void* elements, std::size_t element_bytes) const;

 private:
  const Run& run_before(std::size_t place) const;
  void find_runs();
  void append(std::size_t position, std::int64_t partner);

  const Layout& walked_;
  const Layout& partner_;
  std::vector<Axis> outer_;    // The axes that choose a strip. The last one counts groups of rows.
  std::vector<Axis> pattern_;  // The axes within one period.
  std::int64_t row_size_ = 1;
  std::int64_t rows_ = 1;
  std::int64_t rows_per_strip_ = 1;
  std::int64_t count_ = 1;
  std::size_t period_ = 1;
  bool is_steady_ = false;
  Index reach_;  // How many positions along each dimension one period spans.

  Index origin_;  // The index of the strip's first element.
  std::int64_t start_ = 0;
  std::size_t size_ = 0;
  std::int64_t base_ = 0;

  // Most strips have the same runs as the one before, apart from `base_`. The runs are found again only when `key_`,
  // which holds everything that they depend on, changes.
  Index key_;
  Index next_key_;
  std::vector<Run> runs_;
  std::vector<Run> padding_;
};

// Room for a strip of any type.
struct alignas(64) StripBytes {
  std::array<std::byte, Strips::max_size * sizeof(double)> bytes;

  template <class Element = void>
  Element* data() {
    return reinterpret_cast<Element*>(bytes.data());
  }
};

}  // namespace benchjit::reference
