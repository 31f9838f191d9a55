// The checks that descriptions share. Each throws std::invalid_argument with the cause.
#pragma once

#include <initializer_list>
#include <string>

#include "benchjit/attributes.hpp"

namespace benchjit::ops {

[[noreturn]] void refuse(const std::string& cause);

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

struct NamedDims {
  Arg arg;
  const Dims& dims;
};

// `tensors` are those that may have scales and zero points; the last is dst.
void validate_attributes(const Attributes& attributes, Direction direction, std::initializer_list<NamedDims> tensors,
                         DataType dst);

}  // namespace benchjit::ops
