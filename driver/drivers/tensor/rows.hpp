// Check data for operations that reduce: rows of a chosen kind, and a "deciding" element that a row's result depends
// on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "driver/drivers/tensor/filler.hpp"
#include "reference/core/layout.hpp"

namespace benchjit::driver {

// Each element is `offset + gain * v`, for a random f32 v.
struct RowRecipe {
  Data data;
  double offset = 0;
  double gain = 1;
  Spread spread = Spread::ordinary;  // Of v.
  int masked_in_8 = 0;               // How many elements in eight are -infinity instead.
  std::optional<double> deciding{};  // Replaces one element: the last, or one elsewhere.
};

// A row is the elements of a tensor that are reduced to one element of `reduced`.
class Rows {
 public:
  Rows(const TensorDesc& tensor, const Dims& reduced);

  std::int64_t count() const { return count_; }
  std::int64_t length() const { return length_; }

  // Of the row's first element.
  reference::Index index_of(std::int64_t row) const;

  // Special rows, `second`, `third`, and then special rows until each recipe has been shown twice.
  std::vector<Data> kinds_of_data(Data second, Data third, std::size_t recipes) const;

  // In a pass of special rows, overwrites some of them, the first and the last among them, and tells `written` of each.
  void write(Filler& filler, Arg arg, std::span<const RowRecipe> recipes,
             const std::function<void(std::int64_t row, const RowRecipe&)>& written = nullptr) const;

  // Puts this value at one place in each row. Unless the pass names the places, the last row has it at its end, the row
  // before at its start, and each earlier row one place further from its end.
  void plant_in_each(Filler& filler, Arg arg, double value) const;

  // How many rows that reaches where the pass names no places.
  std::int64_t planted_count() const;

  // The place in its row of the element at this offset. None for padding.
  std::optional<std::int64_t> place_of(std::int64_t offset) const;

 private:
  std::int64_t usual_place(std::int64_t turn) const;
  std::int64_t rows_in_a_pass(std::size_t recipes) const;
  std::int64_t offset_within(const Dims& dims, std::int64_t number) const;
  void offsets_from(const Dims& dims, std::int64_t number, std::span<std::int64_t> offsets) const;

  reference::Layout layout_;
  Dims row_dims_;       // 1 where a dimension is reduced.
  Dims position_dims_;  // 1 where it isn't.
  std::int64_t count_ = 1;
  std::int64_t length_ = 1;
};

}  // namespace benchjit::driver
