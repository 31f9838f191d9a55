// Scales, zero points and post-ops, wrapped around any operation's formula.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "benchjit/attributes.hpp"
#include "ops/formulas.hpp"

namespace benchjit::ops {

// An input with its zero point and scale.
class Input {
 public:
  Input(Computation& computation, Arg arg, const TensorDesc& tensor, const Attributes& attributes);

  OperandId operand() const { return operand_; }

  // (x - zero point) * scale, and its two halves.
  Group load(Chunk& chunk) const { return scaled(chunk, centred(chunk)); }
  Group centred(Chunk& chunk) const;
  Group scaled(Chunk& chunk, Group value) const;

 private:
  OperandId operand_;
  std::optional<OperandId> zero_point_;
  std::optional<OperandId> scale_;
};

// dst, with all that happens to a value on its way there.
class Output {
 public:
  Output(Computation& computation, const TensorDesc& dst, const Attributes& attributes);

  OperandId operand() const { return operand_; }

  // `values` says what is known of the value, which counts only if nothing more happens to it.
  void store(Chunk& chunk, Group value, Values values = Values::any) const;

  // A step's `interleave`, as far as the post-ops have a say.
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
