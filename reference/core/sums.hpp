// Sums that also keep the sum of their terms' absolute values, or sizes, on which their error bound depends.
#pragma once

#include <cstdint>
#include <limits>

#include "reference/core/totals.hpp"

namespace benchjit::reference {

// A single term is held in this too, as a sum of one.
struct SizedSum {
  double sum;
  double sizes;
};

// A term that is infinite or NaN decides the sum in any order of addition, so its size is left out.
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

// A table of such sums, for example one for each row.
struct SizedSums {
  explicit SizedSums(const Layout& layout, Total kind = Total::sum) : sums(layout, kind), sizes(layout, Total::sum) {}

  // `term(i)` is the SizedSum of the strip's element i.
  template <class Term>
  void take(Walk& walk, Term term) {
    Totals::take_by_slot<2>(walk, Slots(walk, sums.layout()), {&sums, &sizes}, [term](std::size_t i, std::size_t) {
      const SizedSum each = term(i);
      return std::array{each.sum, each.sizes};
    });
  }

  SizedSum at(const Element& element) const { return {sums.at(element), sizes.at(element)}; }

  // A function from i to the SizedSum that the strip's element i belongs to.
  auto read(Walk& walk, std::array<Room<double>, 2>& rooms) const {
    return [sum = sums.read(walk, rooms[0]), size = sizes.read(walk, rooms[1])](std::size_t i) {
      return SizedSum{sum[i], size[i]};
    };
  }

  // The same, but the function takes a slot.
  auto read(const Slots& slots, std::array<Room<double>, 2>& rooms) const {
    return [sum = slots.read(sums.values(), rooms[0]), size = slots.read(sizes.values(), rooms[1])](std::size_t slot) {
      return SizedSum{sum[slot], size[slot]};
    };
  }

  void set_to_zero() {
    sums.set_to_zero();
    sizes.set_to_zero();
  }

  Totals sums;
  Totals sizes;
};

}  // namespace benchjit::reference
