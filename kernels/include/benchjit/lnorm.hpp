// Layer normalization over the last dimension, and its gradients.
#pragma once

#include <cstdint>
#include <optional>

#include "benchjit/attributes.hpp"

namespace benchjit {

// Where the mean and the variance of each row come from. Backward, they are always read.
enum class LnormStatistics : std::uint8_t {
  computed,  // And then dropped, as for inference.
  saved,     // Computed, and written to `mean` and `variance`.
  given,     // Read from those. Backward, they then count as constants.
};

struct LnormDesc {
  Direction direction = Direction::forward;
  TensorDesc src;  // Also describes diff_src.
  TensorDesc dst;  // Also describes diff_dst.
  LnormStatistics statistics = LnormStatistics::computed;
  // Of `mean` and `variance`, which are f32 with the dimensions of src, but 1 for the last. The order of src by
  // default.
  std::optional<Layout> statistics_layout = std::nullopt;
  bool rms = false;  // The mean is taken to be 0, and there is no `mean` tensor.
  // The types of `scale` and `shift`, and of their gradients, if there are such. Each is a plain array, one row long.
  std::optional<DataType> scale = std::nullopt;
  std::optional<DataType> shift = std::nullopt;
  bool parameter_gradients = false;  // Backward, also write diff_scale and diff_shift.
  float eps = 1e-5F;
  Attributes attributes{};
};

// Throws std::invalid_argument, naming the cause, for what the operation doesn't define.
void validate(const LnormDesc& desc);

// Forward: src, and any scale and shift, to dst. Backward: src, diff_dst, the statistics and any scale to diff_src.
// dst may be src, and diff_src may be diff_dst, where the two have one layout and element size.
class Lnorm : public Operation {
 public:
  explicit Lnorm(const LnormDesc& desc, const Options& options = {});
};

}  // namespace benchjit
