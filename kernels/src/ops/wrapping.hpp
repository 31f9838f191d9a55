// Scales, zero points and post-ops, wrapped around any operation's formula.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "benchjit/attributes.hpp"
#include "ops/formulas.hpp"

namespace benchjit::ops {

// The scales or zero points that `all` has for `tensor`, or null.
const TensorDesc* values_for(const std::vector<Quantization>& all, Arg tensor);

// An input with its zero point and scale.
class Input {
 public:
  Input(Computation& computation, Arg arg, const TensorDesc& tensor, const Attributes& attributes);

  OperandId operand() const { return operand_; }

  // `load` gives (x - zero point) * scale. `centred` loads and subtracts, and `scaled` multiplies.
  Group load(Chunk& chunk) const { return scaled(chunk, centred(chunk)); }
  Group centred(Chunk& chunk) const;
  Group scaled(Chunk& chunk, Group value) const;

 private:
  OperandId operand_;
  std::optional<OperandId> zero_point_;
  std::optional<OperandId> scale_;
};

// dst, with the post-ops, scale and zero point that are applied before each store.
class Output {
 public:
  Output(Computation& computation, const TensorDesc& dst, const Attributes& attributes);

  OperandId operand() const { return operand_; }

  // `values` says what is known of the value. It is ignored if there are any attributes.
  void store(Chunk& chunk, Group value, Values values = Values::any) const;

  // The Step::interleave that the post-ops call for.
  int interleave() const { return interleave_; }

 private:
  using Link = std::function<Group(Chunk&, Group)>;

  static Link link_of(Computation& computation, std::size_t index, const PostOp& post_op, const TensorDesc& dst);

  OperandId operand_;
  std::vector<Link> chain_;
  bool is_plain_;
  int interleave_ = 1;
};

}  // namespace benchjit::ops
