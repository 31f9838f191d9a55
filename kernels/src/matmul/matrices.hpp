// A tensor as a batch of matrices, and the tensors of a matmul's description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "benchjit/matmul.hpp"

namespace benchjit::matmul {

inline std::size_t row_dim(const TensorDesc& tensor) { return tensor.dims.size() - 2; }
inline std::size_t column_dim(const TensorDesc& tensor) { return tensor.dims.size() - 1; }
inline std::int64_t rows_of(const TensorDesc& tensor) { return tensor.dims[row_dim(tensor)]; }
inline std::int64_t columns_of(const TensorDesc& tensor) { return tensor.dims.back(); }

TensorDesc row_major(Dims dims, DataType type);
bool is_row_major(const TensorDesc& tensor);

// In elements, and 0 for a dimension of 1. For a blocked dimension, it is the stride of a whole block over its size.
Dims strides_of(const TensorDesc& tensor);

// Whether its neighbours along that dimension are neighbours in memory.
bool is_consecutive_along(const TensorDesc& tensor, std::size_t dim);

// Null if that tensor has none.
const TensorDesc* values_for(const std::vector<Quantization>& all, Arg tensor);

void for_each_tensor(Attributes& attributes, const std::function<void(Arg, TensorDesc&)>& visit);

// Where dst has few columns and src lies along M, the transposed product has a vector for each few of src's elements.
bool is_better_transposed(const MatmulDesc& desc);

// In which src and the weights have changed places, as `with_roles_swapped` names their tensors.
MatmulDesc transposed(MatmulDesc desc);
Arg with_roles_swapped(Arg arg);

// The same product with fewer, taller matrices, where a batch shares its weights and its rows are evenly spaced.
MatmulDesc with_batches_as_rows(MatmulDesc desc);

}  // namespace benchjit::matmul
