// Finds values that the definition is sure to allow, for a whole strip in a few vector loops.
//
// The screen follows two values for each element through the operation's steps. They are its witnesses: values that a
// right kernel may hold after the current step. Applying the next step to a witness gives a witness again, and any
// value between two witnesses is right too. So the screen needs none of the definition's special cases. Where the
// definition accepts anything, any witness will do, and a right value that the screen misses only costs time.
#pragma once

#include <cstddef>

#include "reference/core/chain.hpp"
#include "reference/core/slots.hpp"
#include "reference/core/sure.hpp"

namespace benchjit::reference {

template <class Real>
struct Witnesses {
  Real low;
  Real high;
};

// `Real` is the type that the kernel computes in. Call a `start_` function, then any steps, and then `finish`.
template <class Real>
class Screen {
 public:
  Screen(Walk& walk, Rule rule, Sure& sure) : walk_(walk), rule_(rule), sure_(sure) {}

  // Starts from one exact value for each element. The array must last until `finish`.
  Screen& start_at(const Real* values, ZeroSigns zero_signs) {
    low_ = high_ = values;
    zero_signs_ = zero_signs;
    return *this;
  }

  // Starts from two witnesses for each element: the `low` and the `high` of `ends(i)`. Unless `subnormals` says
  // otherwise, a kernel may flush a subnormal value to zero here.
  template <class Ends>
  Screen& start_between(Ends ends, Subnormals subnormals = Subnormals::flushed) {
    const Real least = subnormals == Subnormals::flushed ? std::numeric_limits<float>::min() : 0;
    return move_to([ends, least](std::size_t i) {
      const auto both = ends(i);
      const auto low = static_cast<Real>(both.low);
      const auto high = static_cast<Real>(both.high);
      return Witnesses<Real>{low < least ? lesser(Real{0}, low) : low, high > -least ? greater(Real{0}, high) : high};
    });
  }

  // The same with `ends(i, slot)`. It leaves flushed values to the definition.
  template <class Ends>
  Screen& start_between(const Slots& slots, Ends ends) {
    slots.for_each_element(storing(ends));
    return *this;
  }

  // Applies the curve, and multiplies by `factors` if there are any. `output` is the type that the result is then
  // rounded to, if no other step comes between.
  Screen& apply(const Curve& curve, std::optional<Type> output, const Real* factors = nullptr);

  Screen& follow(const Stages& stages);

  // Rounds the witnesses to the output's type, and leaves them in `sure`.
  void finish();

 private:
  class Steps;

  template <class Ends>
  Screen& move_to(Ends ends) {
    for_each_lane(size_, storing(ends));
    return *this;
  }

  // The body of a loop that makes `ends` the witnesses.
  template <class Ends>
  auto storing(Ends ends) {
    low_ = low_room_;
    high_ = high_room_;
    return [ends, lows = low_room_, highs = high_room_](std::size_t i, auto... slot) {
      const auto both = ends(i, slot...);
      lows[i] = static_cast<Real>(both.low);
      highs[i] = static_cast<Real>(both.high);
    };
  }

  // Whether each element still has one exact value, and not two witnesses.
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
  ZeroSigns zero_signs_ = ZeroSigns::equal;  // Matters only while each element has one exact value.
};

// Calls `action` with a float or a double.
template <class Action>
void with_real(Arithmetic arithmetic, const Action& action) {
  return arithmetic.type == Type::f32 ? action(float{}) : action(double{});
}

}  // namespace benchjit::reference
