// The checks that descriptions share. Each throws std::invalid_argument with the cause.
#pragma once

#include <initializer_list>
#include <string>

#include "benchjit/attributes.hpp"

namespace benchjit::ops {

[[noreturn]] void refuse(const std::string& cause);

std::string shape_text(const Dims& dims);

// Those that are computed with as f32, and s32.
bool is_ordinary(DataType type);

// A valid tensor of an ordinary type.
void validate_ordinary(Arg arg, const TensorDesc& tensor);

// Each dimension of `dims` is 1 or that of `full`.
void validate_broadcast(Arg arg, const Dims& dims, const Dims& full);
void validate_same_dims(const Dims& src, const Dims& dst);

void validate_direction(Direction direction);

// The algorithm, and the condition that `select` alone has, which is passed as `arg`.
void validate_binary(BinaryAlgorithm algorithm, Arg arg, const std::optional<TensorDesc>& condition, const Dims& full);
void validate_function(const EltwiseFunction& function);

struct NamedTensor {
  Arg arg;
  const TensorDesc& desc;
};

// Tensors of ordinary types, the last of which is dst, and their scales, zero points and post-ops.
void validate_tensors(std::initializer_list<NamedTensor> tensors, const Attributes& attributes,
                      Direction direction = Direction::forward);

}  // namespace benchjit::ops
