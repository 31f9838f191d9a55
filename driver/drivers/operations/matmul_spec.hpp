// A product as it is written: its descriptor and its options.
#pragma once

#include <array>
#include <optional>

#include "driver/drivers/tensor/trial.hpp"

namespace benchjit::driver {

inline Dims product_dims(const Dims& src, const Dims& weights) {
  Dims dims = broadcast_dims(src, weights);
  dims[dims.size() - 2] = src[dims.size() - 2];
  dims.back() = weights.back();
  return dims;
}

struct MatmulSpec : SpecOfOperation<MatmulSpec> {
  static constexpr std::string_view driver = "matmul";
  static constexpr std::string_view form = "SRC:WEI[:DST]";
  static constexpr std::string_view example = "4x512:512x300";

  std::array<ElementType, 3> types;  // Of src, the weights and dst.
  Tag src_tag;
  Tag weights_tag;
  Tag dst_tag;
  std::optional<ElementType> bias_type;
  std::int64_t bias_mask = 0;
  std::int64_t dynamic_quant = 0;
  std::string_view fpmath;
  bool is_sparse = false;
  bool is_grouped = false;
  bool has_precomputed_reductions = false;

  static std::vector<Field<MatmulSpec>> fields();
  static std::vector<MatmulSpec> parse(std::string_view descriptor);
  static std::string draw(Chance& chance);
  std::unique_ptr<TensorOperation> operation() const;
};

}  // namespace benchjit::driver
