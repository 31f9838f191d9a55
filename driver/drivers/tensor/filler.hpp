// Writes the inputs of one pass over a tensor operation. The operation picks from these ways to do it.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/harness/value_pools.hpp"

namespace benchjit::driver {

// Whether the pass may use special values. Timing, a loose check, and stand-ins for the user's files may not.
bool is_full_check(const Pass& pass);

// Whether a reference should judge most of its results.
bool is_ordinary(const Pass& pass);

// The rows of a pass that are of other kinds than the rest. They are noted only for a survey.
struct SpecialRows {
  std::optional<reference::Layout> rows{};  // With one element for each row.
  std::map<std::size_t, Data> kinds{};      // By the offset in that.
};

class Filler {
 public:
  Filler(const TensorOperation& operation, const Pass& pass, ValuePools& values, const Buffers& buffers)
      : operation_(operation), pass_(pass), values_(values), buffers_(buffers) {}

  // Fills the attributes' inputs, has the operation fill its own, and then sees to padding.
  void fill();

  const Pass& pass() const { return pass_; }
  SpecialRows& special_rows() { return special_rows_; }
  ValuePools& pools() const { return values_; }
  void* const* addresses() const { return buffers_.tensors.data(); }
  const TensorDesc& desc_of(Arg arg) const { return operation_.desc_of(arg); }
  std::span<std::byte> bytes(Arg arg) const { return bytes_at(operation_.place_of(arg)); }

  // What the pass's kind of data has in the tensors that the work streams through.
  Spread data_spread() const;

  void draw(Arg arg, Spread spread) { draw_at(operation_.place_of(arg), spread); }
  void set(Arg arg, double value);

  // For slopes and other factors that many elements share. However few they are, the first three passes between them
  // have one above 1, one below, and a negative one. They are wild in only some passes of special values, since one
  // wild factor can turn a whole channel into NaN.
  void draw_factors(Arg arg, bool may_be_wild = true);

  // Puts the values at random places.
  void plant(Arg arg, std::span<const double> values);

  // As `draw`, but in place of wide values, every value of a type of 16 bits or fewer, if there is room. Says which.
  bool draw_each_value_or(Arg arg, Spread spread);

  // Makes the elements that are reduced to each element of `sums` add up to a whole number from 0 to 60, times `sign`.
  // Each is 1 or 2 in size, so that every type holds the sum, and one lost or doubled term changes it.
  void draw_cancelling(Arg arg, const Dims& sums, int sign = 1);

  // With NaN or with large numbers, which a kernel that reduces over its padding can't hide.
  void spoil_padding(Arg arg);

 private:
  bool is_wild_turn(bool is_late) const;
  std::span<std::byte> bytes_at(std::size_t place) const;
  void draw_at(std::size_t place, Spread spread);
  void set_padding(std::size_t place, std::byte value);
  void fill_attributes();

  const TensorOperation& operation_;
  const Pass& pass_;
  ValuePools& values_;
  const Buffers& buffers_;
  SpecialRows special_rows_;
};

}  // namespace benchjit::driver
