// Layer normalization over the last dimension, and its gradients.
#pragma once

#include <cstdint>
#include <optional>

#include "benchjit/attributes.hpp"

namespace benchjit {

// Where the mean and the variance of each row come from. Backward, they are always read.
enum class LnormStatistics : std::uint8_t {
  computed,  // Computed and not written out, as for inference.
  saved,     // Computed, and written to `mean` and `variance`.
  given,     // Read from `mean` and `variance`. The gradient then treats them as constants.
};

struct LnormDesc {
  Direction direction = Direction::forward;
  TensorDesc src;  // Also describes diff_src.
  TensorDesc dst;  // Also describes diff_dst.
  LnormStatistics statistics = LnormStatistics::computed;
  // The layout of `mean` and `variance`; by default it follows src's order. They are f32, and have src's dimensions
  // with 1 for the last.
  std::optional<Layout> statistics_layout = std::nullopt;
  bool rms = false;  // The mean is taken to be 0, and there is no `mean` tensor.
  // The types of `scale` and `shift`, and of their gradients; empty to leave one out. Each is a plain array, as long as
  // a row.
  std::optional<DataType> scale = std::nullopt;
  std::optional<DataType> shift = std::nullopt;
  bool parameter_gradients = false;  // Backward, also write diff_scale and diff_shift.
  float eps = 1e-5F;
  Attributes attributes{};

  bool operator==(const LnormDesc&) const = default;
};

// Throws std::invalid_argument, naming the cause, if the description is invalid.
void validate(const LnormDesc& desc);

// Forward, it reads src and any scale and shift, and writes dst.
// Backward, it reads src, diff_dst, the statistics and any scale, and writes diff_src.
// dst may be src, and diff_src may be diff_dst, if the two have the same layout and element size.
class Lnorm : public Operation {
 public:
  explicit Lnorm(const LnormDesc& desc, const Options& options = {});
};

}  // namespace benchjit
