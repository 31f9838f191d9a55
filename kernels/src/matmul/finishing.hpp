// From a block of sums to dst: the integers' zero points, the scales that the tiles left, the bias and the post-ops.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "matmul/sources.hpp"

namespace benchjit::matmul {

// So many rows and columns of one of its matrices. A dimension of 1 stays so.
TensorDesc block_of(const TensorDesc& tensor, std::int64_t rows, std::int64_t columns);

class Finishing {
 public:
  Finishing(const MatmulDesc& desc, const Method& method, const Sources& sources, Staging& staging);

  // If not, the tiles write dst themselves.
  bool is_needed() const;
  bool needs_column_sums() const { return operands_.contains(zero_points_of(Arg::src)); }

  const Placed& dst() const { return operands_.at(Arg::dst); }

  // Of what the tiles summed, and of each column of the weights that they multiplied.
  Errand errand(const Placed& sums, Place column_sums) const;

  // After every block.
  void stage_result(Staging& staging) const;

 private:
  engine::OperandId add_corrections(Errand& errand, engine::OperandId sums, Place column_sums) const;
  std::optional<engine::OperandId> operand(Errand& errand, Arg arg, const Dims& block) const;

  DataType sums_type_;
  int excess_;
  std::int64_t depth_;
  Placed given_dst_;
  Attributes attributes_;  // Of dst alone.
  std::map<Arg, Placed> operands_;
};

}  // namespace benchjit::matmul
