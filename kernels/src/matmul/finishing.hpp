// Turns a block of sums into dst. It applies the zero points of an integer product, any scales that the tiles didn't
// apply, the bias and the post-ops.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "matmul/sources.hpp"

namespace benchjit::matmul {

// Describes a block of up to `rows` by `columns` within one of the tensor's matrices. A broadcast dimension stays 1.
TensorDesc block_of(const TensorDesc& tensor, std::int64_t rows, std::int64_t columns);

struct FinishingErrand : Errand {
  engine::OperandId sums{};  // The operand that has the tiles' sums.
};

class Finishing {
 public:
  Finishing(const MatmulDesc& desc, const Method& method, const Sources& sources,
            const std::optional<Placed>& packed_column_sums, Staging& staging);

  // False if there is nothing to do, so that the tiles can write dst themselves.
  bool is_needed() const;
  // Whether the tiles must sum the weights' columns, because those sums are needed and weren't packed.
  bool needs_column_sums() const;

  std::size_t post_op_count() const { return attributes_.post_ops.size(); }

  const Placed& dst() const { return operands_.at(Arg::dst); }

  // The work of finishing one block, given the tiles' sums and the place of the sums of the weights' columns.
  FinishingErrand errand(const Placed& sums, Place column_sums) const;

  // If dst has a blocked layout, adds the copy into it, which runs when all blocks are finished.
  void stage_result(Staging& staging) const;

 private:
  engine::OperandId add_corrections(Errand& errand, engine::OperandId sums, Place column_sums) const;
  std::optional<engine::OperandId> operand(Errand& errand, Arg arg, const Dims& block) const;

  DataType sums_type_;
  int excess_;
  int source_excess_;
  std::int64_t depth_;
  Placed given_dst_;
  Attributes attributes_;  // Without the scales and zero points of src and the weights.
  std::map<Arg, Placed> operands_;
};

}  // namespace benchjit::matmul
