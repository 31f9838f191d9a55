// How benchdnn writes scales, zero points, post-ops and its other attributes. Each reader throws std::invalid_argument
// with what would be right, and spells its value as benchdnn does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "benchjit/attributes.hpp"
#include "driver/drivers/tensor/syntax.hpp"

namespace benchjit::driver {

// The function that a framework's name, such as `silu`, stands for with its parameters. Nothing for any other name.
std::optional<EltwiseFunction> find_named_function(std::string_view text);
std::vector<std::string_view> function_names();

// Says once that swish with an alpha of 0 isn't what most people mean by it.
void warn_if_not_silu(const EltwiseFunction& function);

// Only the first name of each is printed.
Spelt<EltwiseAlgorithm> read_eltwise_algorithm(std::string_view text);
Spelt<BinaryAlgorithm> read_binary_algorithm(std::string_view text);
std::string_view name(EltwiseAlgorithm algorithm);
std::string_view name(BinaryAlgorithm algorithm);
std::vector<std::string_view> eltwise_algorithm_names();
std::vector<std::string_view> binary_algorithm_names();

// A tensor that goes with another, and has that one's size along the dimensions in `mask` and 1 along the rest.
struct MaskedTensor {
  ElementType type;
  std::uint32_t mask = 0;
  Tag tag{};
  Dims strides{};
  std::string policy{};  // As written, since an operation may have its channels elsewhere than `mask` says.
};

struct WrittenQuantization {
  Arg tensor;
  MaskedTensor values;
  std::optional<double> common{};  // The one value, where the mask is 0.
  Dims groups{};
};

struct WrittenSum {
  float scale = 1;
  std::int32_t zero_point = 0;
  std::optional<ElementType> type{};
};

struct WrittenBinary {
  BinaryAlgorithm algorithm;
  MaskedTensor src1;
  MaskedTensor condition;
};

struct WrittenPrelu {
  MaskedTensor weights;
};

struct WrittenConvolution {};

using WrittenPostOp = std::variant<WrittenSum, EltwiseFunction, WrittenBinary, WrittenPrelu, WrittenConvolution>;

// Null for none.
using Quantizations = std::shared_ptr<const std::vector<WrittenQuantization>>;
using PostOps = std::shared_ptr<const std::vector<WrittenPostOp>>;

Spelt<Quantizations> read_scales(std::string_view text);
Spelt<Quantizations> read_zero_points(std::string_view text);
Spelt<PostOps> read_post_ops(std::string_view text);

// The value is the mode's name.
Spelt<std::string_view> read_fpmath(std::string_view text);
std::vector<std::string_view> fpmath_modes();

// These give whether the feature is in use.
Spelt<bool> read_dropout(std::string_view text);
Spelt<bool> read_stochastic_rounding(std::string_view text);
Spelt<bool> read_compensation(std::string_view text);

// Attributes that change nothing here, and are only kept in the repro line.
struct Hint {
  Option option;
  std::string (*spell)(std::string_view text);
};

// In the order of a repro line: scratchpad, fpmath, acc-mode and deterministic.
std::array<Hint, 4> attribute_hints();

}  // namespace benchjit::driver
