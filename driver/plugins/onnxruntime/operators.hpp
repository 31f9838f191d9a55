// Finds the ONNX operator that computes a problem.
#pragma once

#include "onnxruntime/model.hpp"

namespace onnx {

// Its tensors list their dimensions in memory order. Throws std::invalid_argument if there is no such operator.
Operator operator_for(const benchjit_problem& problem);

// Whether each index of its result's first dimension can be computed separately, so that threads can share it.
bool is_divisible(const Operator& whole);

}  // namespace onnx
