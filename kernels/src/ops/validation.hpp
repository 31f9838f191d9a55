// The checks that descriptions share. Each throws std::invalid_argument with the cause.
#pragma once

#include <initializer_list>
#include <string>

#include "benchjit/attributes.hpp"

namespace benchjit::ops {

[[noreturn]] void refuse(const std::string& cause);

std::string shape_text(const Dims& dims);

// The types that operations generally take: f32, bf16, f16, s32, s8, u8 and the two 8-bit floats.
bool is_ordinary(DataType type);

// Checks that the tensor is valid and has an ordinary type.
void validate_ordinary(Arg arg, const TensorDesc& tensor);

// Checks that each dimension of `dims` is 1 or equals that of `full`.
void validate_broadcast(Arg arg, const Dims& dims, const Dims& full);
void validate_same_dims(const Dims& src, const Dims& dst);

void validate_direction(Direction direction);

// Checks the algorithm, and that there is a condition if and only if it is `select`. `arg` names the condition in
// messages.
void validate_binary(BinaryAlgorithm algorithm, Arg arg, const std::optional<TensorDesc>& condition, const Dims& full);
void validate_function(const EltwiseFunction& function);

struct NamedTensor {
  Arg arg;
  const TensorDesc& desc;
};

// Checks an operation's tensors, which must have ordinary types, and its attributes. The last tensor must be dst.
void validate_tensors(std::initializer_list<NamedTensor> tensors, const Attributes& attributes,
                      Direction direction = Direction::forward);

}  // namespace benchjit::ops
