// What a driver draws an option's value or a descriptor from, for `explore`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/random.hpp"

namespace benchjit::driver {

// Whom the problems are for.
struct Audience {
  bool takes_extremes = false;     // Our own kernels, which promise the right value at any parameter.
  bool takes_broadcasts = true;    // A function can't be told which one it has.
  bool wants_model_sizes = false;  // For timing.
};

// What all the draws of one problem share.
struct Circumstances {
  Audience audience;
  std::uint64_t theme = 0;
  std::uint64_t sizes_seed = 0;
  std::int64_t elements = 1;  // About as many as the largest tensor should have.
  std::string descriptor{};
  std::map<std::string_view, std::string> values{};  // Of the options so far, where they aren't the default.
};

// A draw is repeated with the same seed for another shape, and should then give a value of the same sort.
class Chance {
 public:
  Chance(std::uint64_t seed, double oddness, const Circumstances& circumstances)
      : random_(seed), oddness_(oddness), circumstances_(circumstances) {}

  double fraction() { return static_cast<double>(random_.next() >> 11) * 0x1p-53; }
  bool with(double probability) { return fraction() < probability; }
  std::size_t below(std::size_t limit) { return random_.below(limit); }

  // Whether to draw what few kernels take, such as a post-op. In many problems it is never so.
  bool is_odd() { return with(oddness_); }
  bool is_extreme() { return is_odd() && audience().takes_extremes && with(0.5); }

  template <class Items>
  auto pick(const Items& items) {
    return *(std::begin(items) + static_cast<std::ptrdiff_t>(below(std::size(items))));
  }

  template <class T>
  T pick(std::initializer_list<T> items) {
    return pick<std::initializer_list<T>>(items);
  }

  template <class Items, class Weight>
  auto& pick_by_weight(Items& items, const Weight& weight) {
    double left = 0;
    for (const auto& item : items) left += weight(item);
    left *= fraction();
    for (auto& item : items) {
      if ((left -= weight(item)) < 0) return item;
    }
    return items.back();
  }

  // It draws alike for every option of the problem, so that their types or layouts can agree.
  Chance theme(std::string_view topic) const {
    return {derive_seed(circumstances_.theme, topic), oddness_, circumstances_};
  }

  // As many dimensions as that, with the problem's elements between them.
  std::vector<std::int64_t> sizes(std::size_t rank) const;

  const Audience& audience() const { return circumstances_.audience; }
  const std::string& descriptor() const { return circumstances_.descriptor; }

  // Of an earlier option, in lower case. Empty at its default.
  std::string value_of(std::string_view option) const;

 private:
  Random random_;
  double oddness_;
  const Circumstances& circumstances_;
};

}  // namespace benchjit::driver
