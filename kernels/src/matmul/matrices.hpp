// Helpers that treat a tensor as a batch of matrices, and that rewrite a matmul's description into a faster equivalent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "benchjit/matmul.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::matmul {

using ops::values_for;

inline std::size_t row_dim(const TensorDesc& tensor) { return tensor.dims.size() - 2; }
inline std::size_t column_dim(const TensorDesc& tensor) { return tensor.dims.size() - 1; }
inline std::int64_t rows_of(const TensorDesc& tensor) { return tensor.dims[row_dim(tensor)]; }
inline std::int64_t columns_of(const TensorDesc& tensor) { return tensor.dims.back(); }

TensorDesc row_major(Dims dims, DataType type);
TensorDesc column_major(Dims dims, DataType type);
// Column-major, with gaps that put each long column at the start of a cache line, and in another set than the last.
TensorDesc in_aligned_columns(Dims dims, DataType type);
TensorDesc in_aligned_rows(Dims dims, DataType type);
bool is_row_major(const TensorDesc& tensor);

// The strides in elements, with 0 for a dimension of 1. For a blocked dimension, it is the stride of a whole block
// divided by the block's size.
Dims strides_of(const TensorDesc& tensor);

// Whether elements that are neighbours along `dim` are neighbours in memory.
bool is_consecutive_along(const TensorDesc& tensor, std::size_t dim);

// The same bytes, with the rows of each matrix seen as its columns.
TensorDesc transposed(TensorDesc tensor);

void for_each_tensor(Attributes& attributes, const std::function<void(Arg, TensorDesc&)>& visit);

constexpr bool is_f8(DataType type) { return is_floating(type) && bytes_of(type) == 1; }

// Whether the product is faster as dst' = weights' x src'. It may be if src is contiguous along M and dst has few
// columns for its K, if M may be large while K and N are very short, or if one side of dst is tiny.
bool is_better_transposed(const MatmulDesc& desc, Isa isa);

// The product that computes dst transposed. src and the weights change places in it, and `with_roles_swapped` gives the
// name that each argument then has.
MatmulDesc transposed(MatmulDesc desc);
Arg with_roles_swapped(Arg arg);

// The same product with fewer, taller matrices, where a batch shares its weights and its rows are evenly spaced.
MatmulDesc with_batches_as_rows(MatmulDesc desc);

}  // namespace benchjit::matmul
