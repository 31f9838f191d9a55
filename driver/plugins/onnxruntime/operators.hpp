// The ONNX operator that makes a problem.
#pragma once

#include "onnxruntime/model.hpp"

namespace onnx {

// Its tensors have their dimensions in the order in which they lie. Throws std::invalid_argument if there is none.
Operator operator_for(const benchjit_problem& problem);

// Whether it works on each index of its result's first dimension by itself.
bool is_divisible(const Operator& whole);

}  // namespace onnx
