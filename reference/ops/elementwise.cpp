#include "reference/ops/elementwise.hpp"

#include <cstring>

#include "reference/core/function_bounds.hpp"

namespace benchjit::reference {
namespace {

class ElementwiseOracle final : public Oracle {
 public:
  ElementwiseOracle(Operand src, Chain chain, Operand dst, Arithmetic arithmetic)
      : src_(std::move(src)), chain_(std::move(chain)), dst_(std::move(dst)), arithmetic_(arithmetic) {
    add_output(dst_);
  }

 private:
  bool moves_bits() const { return src_.type == dst_.type && chain_.empty(); }

  void find(std::size_t /*output*/, Walk& walk, Leeway leeway, Expected& expected) const override {
    if (moves_bits()) {
      StripBytes room;
      std::memcpy(expected.low, walk.stored(src_, room), walk.size() * bytes_of(src_.type));
      expected.form = Form::bits;
      return;
    }
    Ranges ranges(walk.size(), arithmetic_);
    walk.read(src_, ranges.low, arithmetic_.type);
    follow_chain(chain_, ranges, walk, leeway, expected);
  }

  Operand src_;
  Chain chain_;
  Operand dst_;
  Arithmetic arithmetic_;
};

class GradientOracle final : public Oracle {
 public:
  GradientOracle(const Function& function, Operand x, Operand diff_dst, Operand diff_src)
      : function_(function), x_(std::move(x)), diff_dst_(std::move(diff_dst)), diff_src_(std::move(diff_src)) {
    add_output(diff_src_);
  }

 private:
  void find(std::size_t /*output*/, Walk& walk, Leeway leeway, Expected& expected) const override {
    const Arithmetic arithmetic = arithmetic_for(x_.type);
    Ranges ranges(walk.size(), arithmetic);
    walk.read(x_, ranges.low, arithmetic.type);
    Values dy;
    walk.read(diff_dst_, dy, arithmetic.type);
    apply_gradient(ranges, dy, function_, leeway, expected.type);
    round_ranges(ranges, leeway, expected);
  }

  Function function_;
  Operand x_;
  Operand diff_dst_;
  Operand diff_src_;
};

}  // namespace

std::unique_ptr<Oracle> elementwise_oracle(Operand src, Chain chain, Operand dst, Arithmetic arithmetic) {
  return std::make_unique<ElementwiseOracle>(std::move(src), std::move(chain), std::move(dst), arithmetic);
}

std::unique_ptr<Oracle> gradient_oracle(const Function& function, Operand x, Operand diff_dst, Operand diff_src) {
  return std::make_unique<GradientOracle>(function, std::move(x), std::move(diff_dst), std::move(diff_src));
}

}  // namespace benchjit::reference
