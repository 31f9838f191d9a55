#include "reference/ops/elementwise.hpp"

#include <cstring>

#include "reference/core/screen.hpp"

namespace benchjit::reference {
namespace {

class ElementwiseOracle final : public Oracle {
 public:
  ElementwiseOracle(Operand src, const Chain& chain, Operand dst, Arithmetic arithmetic)
      : src_(std::move(src)), dst_(std::move(dst)), stages_(chain, arithmetic, dst_.type) {
    add_output(dst_);
  }

 private:
  bool moves_bits() const { return src_.type == dst_.type && stages_.steps(Rule::full).empty(); }

  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    if (!moves_bits())
      return stages_.follow(exactly(stages_.arithmetic()(at.value(src_)), ZeroSigns::differ), at, rule);
    Allowed copy = Allowed::only(at.number(src_));
    copy.keeps_nan_bits = true;
    return copy;
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    if (moves_bits()) {
      StripBytes room;
      std::memcpy(sure.low, walk.stored(src_, room), walk.size() * bytes_of(src_.type));
      sure.form = Form::bits;
      return;
    }
    with_real(stages_.arithmetic(), [&]<class Real>(Real) {
      Room<Real> room;
      Screen<Real>(walk, rule, sure).start_at(walk.read(src_, room), ZeroSigns::differ).follow(stages_).finish();
    });
  }

  Operand src_;
  Operand dst_;
  Stages stages_;
};

class GradientOracle final : public Oracle {
 public:
  GradientOracle(const Function& function, Operand x, Operand diff_dst, Operand diff_src)
      : slope_(slope_curve(function)),
        x_(std::move(x)),
        diff_dst_(std::move(diff_dst)),
        diff_src_(std::move(diff_src)) {
    add_output(diff_src_);
  }

 private:
  Allowed define(std::size_t /*output*/, const Element& at, Rule rule) const override {
    const Bounded dx = gradient_result(slope_, at.value(x_), round_(at.value(diff_dst_)), round_, rule, diff_src_.type);
    return Allowed::rounded(dx, round_, diff_src_.type, rule);
  }

  void screen(std::size_t /*output*/, Walk& walk, Rule rule, Sure& sure) const override {
    with_real(round_, [&]<class Real>(Real) {
      std::array<Room<Real>, 2> rooms;
      Screen<Real> screen(walk, rule, sure);
      screen.start_at(walk.read(x_, rooms[0]), ZeroSigns::differ);
      screen.apply(slope_, diff_src_.type, walk.read(diff_dst_, rooms[1])).finish();
    });
  }

  Curve slope_;
  Operand x_;
  Operand diff_dst_;
  Operand diff_src_;
  Arithmetic round_ = arithmetic_for(x_.type);
};

}  // namespace

std::unique_ptr<Oracle> elementwise_oracle(Operand src, const Chain& chain, Operand dst, Arithmetic arithmetic) {
  return std::make_unique<ElementwiseOracle>(std::move(src), chain, std::move(dst), arithmetic);
}

std::unique_ptr<Oracle> gradient_oracle(const Function& function, Operand x, Operand diff_dst, Operand diff_src) {
  return std::make_unique<GradientOracle>(function, std::move(x), std::move(diff_dst), std::move(diff_src));
}

}  // namespace benchjit::reference
