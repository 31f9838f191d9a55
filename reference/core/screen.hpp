// Finds values that the definition is sure to allow, for a whole strip in a few vector loops.
//
// Each element has two witnesses: values that a right kernel may hold at this step. What a step makes of a witness is
// a witness too, and so is all that lies between two. So the screen needs none of the definition's special cases: where
// a result isn't judged, any witness will do, and what it misses is only left to the definition.
#pragma once

#include <cstddef>

#include "reference/core/chain.hpp"
#include "reference/core/sure.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {

template <class Real>
struct Witnesses {
  Real low;
  Real high;
};

// `Real` is the arithmetic's type.
template <class Real>
class Screen {
 public:
  Screen(Walk& walk, Rule rule, Sure& sure) : walk_(walk), rule_(rule), sure_(sure) {}

  // From exact values, which must last until `finish`.
  Screen& start_at(const Real* values, ZeroSigns zero_signs) {
    low_ = high_ = values;
    zero_signs_ = zero_signs;
    return *this;
  }

  // `ends(i)` has a `low` and a `high` for the strip's element i.
  template <class Ends>
  Screen& start_between(Ends ends, Subnormals subnormals = Subnormals::flushed) {
    const Real least = subnormals == Subnormals::flushed ? std::numeric_limits<float>::min() : 0;
    for_each_lane(size_, [ends, least, lows = low_room_, highs = high_room_](std::size_t i) {
      const auto both = ends(i);
      const auto low = static_cast<Real>(both.low);
      const auto high = static_cast<Real>(both.high);
      lows[i] = low < least ? lesser(Real{0}, low) : low;
      highs[i] = high > -least ? greater(Real{0}, high) : high;
    });
    low_ = low_room_;
    high_ = high_room_;
    return *this;
  }

  // The curve's values, times `factors` if there are any. `output` is as for `function_result`.
  Screen& apply(const Curve& curve, std::optional<Type> output, const Real* factors = nullptr);

  Screen& follow(const Stages& stages);
  void finish();

 private:
  class Steps;

  bool are_points() const { return low_ == high_; }

  std::array<Room<Real>, 2> rooms_;
  Walk& walk_;
  Rule rule_;
  Sure& sure_;
  std::size_t size_ = walk_.size();
  Real* low_room_ = sure_.type == type_of<Real> ? static_cast<Real*>(sure_.low) : rooms_[0].data();
  Real* high_room_ = sure_.type == type_of<Real> ? static_cast<Real*>(sure_.high) : rooms_[1].data();
  const Real* low_ = nullptr;
  const Real* high_ = nullptr;
  ZeroSigns zero_signs_ = ZeroSigns::equal;  // Of points.
};

// Calls `action` with a float or a double.
template <class Action>
void with_real(Arithmetic arithmetic, const Action& action) {
  return arithmetic.type == Type::f32 ? action(float{}) : action(double{});
}

}  // namespace benchjit::reference
