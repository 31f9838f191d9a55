// A sum with the sum of its terms' sizes, on which its bound depends.
#pragma once

#include <cstdint>
#include <limits>

#include "reference/core/totals.hpp"

namespace benchjit::reference {

// Also one term, as a sum of itself alone.
struct SizedSum {
  double sum;
  double sizes;
};

// A term that isn't finite decides its sum in any order, so its size is left out.
inline double size_if_finite(double term) { return std::fabs(term) < infinity ? std::fabs(term) : 0; }

// What a sum may be off by: a share of its terms' sizes, and what each term may have lost to underflow.
struct SumBound {
  // `is_exact` promises terms that add up without rounding.
  SumBound(Type terms_type, std::int64_t terms, Subnormals subnormals, bool is_exact) {
    const bool is_wide = terms_type == Type::f64;
    using Wide = std::numeric_limits<double>;
    overflow = (is_wide ? Wide::max() : greatest_f32) / 2;
    if (is_exact) return;
    share = is_wide ? 0x1p-45 : 0x1p-16;
    const double least = is_wide ? Wide::denorm_min() : least_f32;
    const double least_normal = is_wide ? Wide::min() : least_normal_f32;
    underflow = static_cast<double>(terms) * (subnormals == Subnormals::flushed ? least_normal : least);
  }

  Estimate estimate(SizedSum total) const {
    return {total.sum, total.sizes == 0 ? 0 : total.sizes * share + underflow};
  }

  Bounded operator()(SizedSum total) const {
    if (total.sizes > overflow) return unjudged(total.sum);
    return around(estimate(total));
  }

  double share = 0;
  double underflow = 0;
  double overflow;  // Sizes that add up to more may overflow in one order of addition and not in another.
};

// A table of them.
struct SizedSums {
  explicit SizedSums(const Layout& layout, Total kind = Total::sum) : sums(layout, kind), sizes(layout, Total::sum) {}

  // `term(i)` is the SizedSum of the strip's element i.
  template <class Term>
  void take(Walk& walk, Term term) {
    std::array<Room<double>, 2> rooms;
    for_each_lane(walk.size(), [term, values = rooms[0].data(), their_sizes = rooms[1].data()](std::size_t i) {
      const SizedSum each = term(i);
      values[i] = each.sum;
      their_sizes[i] = each.sizes;
    });
    sums.take_all(walk, rooms[0]);
    sizes.take_all(walk, rooms[1]);
  }

  SizedSum at(const Element& element) const { return {sums.at(element), sizes.at(element)}; }

  // A function from i to the SizedSum that the strip's element i belongs to.
  auto read(Walk& walk, std::array<Room<double>, 2>& rooms) const {
    return [sum = sums.read(walk, rooms[0]), size = sizes.read(walk, rooms[1])](std::size_t i) {
      return SizedSum{sum[i], size[i]};
    };
  }

  Totals sums;
  Totals sizes;
};

}  // namespace benchjit::reference
