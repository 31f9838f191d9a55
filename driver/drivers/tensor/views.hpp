// Dense copies of an operation's views and 4-bit tensors, so that filling and the reference need know nothing of gaps
// or of halves of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/harness/value_pools.hpp"

namespace benchjit::driver {

// Any other tensor is used where it lies.
class DenseCopies {
 public:
  explicit DenseCopies(const TensorOperation& operation) : parameters_(operation.parameters()) {}

  std::size_t bytes() const;

  // `stored`, with the copies in place of the views.
  Buffers in_place_of(const Buffers& stored);

  // These copy the elements of the inputs, or of the outputs, and leave the gaps alone.
  enum class Side : bool { inputs, outputs };
  void gather(Side side, const Buffers& stored) { copy(side, stored, Target::copies); }
  void scatter(Side side, const Buffers& stored) { copy(side, stored, Target::views); }

  // Before the inputs are scattered.
  void fill_gaps(const Pass& pass, ValuePools& values, const Buffers& stored) const;

  // An output's gaps must still hold the poison, or what those of the input that it overwrites do.
  void inspect_gaps(const Pass& pass, const Buffers& stored, Findings& findings) const;

 private:
  enum class Target : bool { copies, views };
  void copy(Side side, const Buffers& stored, Target target);

  const std::vector<Parameter>& parameters_;
  std::vector<std::vector<std::byte>> copies_;
};

// Where the element at this offset of a tensor lies in its dense copy.
std::int64_t offset_in_copy(const Parameter& tensor, std::int64_t offset);

}  // namespace benchjit::driver
