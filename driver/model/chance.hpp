// The source of randomness from which a driver draws an option's value or a descriptor, for `explore`.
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

// What sort of problems suit the backends that are being explored.
struct Audience {
  bool takes_extremes = false;     // Only our own kernels promise the right value for any parameter.
  bool takes_broadcasts = true;    // A plain function can't be told how a tensor is broadcast.
  bool wants_model_sizes = false;  // For timing.
};

// What all the draws of one problem share.
struct Circumstances {
  Audience audience;
  std::uint64_t theme = 0;
  std::uint64_t sizes_seed = 0;
  std::int64_t elements = 1;  // About how many the largest tensor should have.
  std::string descriptor{};
  std::map<std::string_view, std::string> values{};  // The options drawn so far, except those at their default.
};

// While a problem is shrunk, each option is drawn again with the same seed for the new shape. A driver's draw should
// then give a value of the same sort.
class Chance {
 public:
  Chance(std::uint64_t seed, double oddness, const Circumstances& circumstances)
      : random_(seed), oddness_(oddness), circumstances_(circumstances) {}

  double fraction() { return static_cast<double>(random_.next() >> 11) * 0x1p-53; }
  bool with(double probability) { return fraction() < probability; }
  std::size_t below(std::size_t limit) { return random_.below(limit); }

  // Whether to draw something that few kernels support, such as a post-op. For many problems it is never true.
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

  // A Chance that draws the same numbers for every option of this problem, so that their types or layouts can agree.
  Chance theme(std::string_view topic) const {
    return {derive_seed(circumstances_.theme, topic), oddness_, circumstances_};
  }

  // `rank` dimensions, whose product is about the problem's count of elements.
  std::vector<std::int64_t> sizes(std::size_t rank) const;

  const Audience& audience() const { return circumstances_.audience; }
  const std::string& descriptor() const { return circumstances_.descriptor; }

  // The value drawn for an earlier option, in lower case. Empty if it has its default.
  std::string value_of(std::string_view option) const;

 private:
  Random random_;
  double oddness_;
  const Circumstances& circumstances_;
};

}  // namespace benchjit::driver
