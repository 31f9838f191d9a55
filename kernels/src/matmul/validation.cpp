// Checks a matmul's description.
#include "ops/validation.hpp"

#include <algorithm>
#include <string>

#include "benchjit/matmul.hpp"
#include "known.hpp"

namespace benchjit {
namespace {

using ops::refuse;
using ops::shape_text;

void validate_maybe_four_bit(Arg arg, const TensorDesc& tensor) {
  is_four_bit(tensor.type) ? validate(tensor) : ops::validate_ordinary(arg, tensor);
}

// `dims` with its last two replaced by those of `full`, so that only the batch dimensions can differ.
Dims with_matrix_of(Dims dims, const Dims& full) {
  if (dims.size() == full.size()) std::copy(full.end() - 2, full.end(), dims.end() - 2);
  return dims;
}

void validate_sizes(const Dims& src, const Dims& weights, const Dims& dst) {
  const std::size_t rank = dst.size();
  const std::string both = "src is " + shape_text(src) + " and the weights are " + shape_text(weights);
  if (rank < 2 || src.size() != rank || weights.size() != rank) {
    refuse(both + ", but they and dst must have one rank, of 2 or more");
  }
  if (src[rank - 1] != weights[rank - 2]) {
    refuse(both + ", but K must match: " + std::to_string(src[rank - 1]) + " isn't " +
           std::to_string(weights[rank - 2]));
  }
  Dims product = src;
  product.back() = weights.back();
  for (std::size_t dim = 0; dim + 2 < rank; ++dim) {
    if (src[dim] == 1) product[dim] = weights[dim];
    if (weights[dim] == 1 || weights[dim] == product[dim]) continue;
    refuse(both + ", but dimension " + std::to_string(dim) + " of the batch must be the same in both, or 1 in either");
  }
  if (dst != product) refuse(both + ", so dst must be " + shape_text(product) + ", not " + shape_text(dst));
}

// Checks the scales or zero points of one input, which may be grouped. It then removes them from `all`, so that the
// checks common to all operations can take the rest.
void validate_grouped(std::vector<Quantization>& all, Arg (*arg_of)(Arg), Arg arg, const Dims& full) {
  const auto given = std::ranges::find(all, arg, &Quantization::tensor);
  if (given == all.end()) return;
  if (std::ranges::count(all, arg, &Quantization::tensor) > 1) refuse(name(arg_of(arg)) + " are given twice");
  const TensorDesc& values = given->values;
  validate_maybe_four_bit(arg_of(arg), values);
  if (is_floating(values.type) != (arg_of == scales_of))
    refuse("a matmul's scales must be floats, and its zero points integers");
  ops::validate_broadcast(arg_of(arg), with_matrix_of(values.dims, full), full);
  for (std::size_t dim = full.size() - 2; dim < full.size(); ++dim) {
    if (values.dims[dim] == full[dim] || (values.dims[dim] != 0 && full[dim] % values.dims[dim] == 0)) continue;
    refuse(name(arg_of(arg)) + " are " + shape_text(values.dims) + ", but their groups must divide " +
           shape_text(full));
  }
  all.erase(given);
}

}  // namespace

void validate(const MatmulDesc& desc) {
  ops::validate_ordinary(Arg::src, desc.src);
  validate_maybe_four_bit(Arg::weights, desc.weights);
  if (desc.src.type == DataType::s32 || desc.weights.type == DataType::s32) refuse("a matmul's inputs can't be s32");
  validate_sizes(desc.src.dims, desc.weights.dims, desc.dst.dims);
  Attributes rest = desc.attributes;
  for (const auto& [arg, tensor] : {ops::NamedTensor{Arg::src, desc.src}, {Arg::weights, desc.weights}}) {
    validate_grouped(rest.scales, scales_of, arg, tensor.dims);
    validate_grouped(rest.zero_points, zero_points_of, arg, tensor.dims);
  }
  ops::validate_tensors({{Arg::dst, desc.dst}}, rest);
  if (desc.bias) {
    ops::validate_ordinary(Arg::bias, *desc.bias);
    ops::validate_broadcast(Arg::bias, desc.bias->dims, desc.dst.dims);
  }
  require_known("the packing", desc.packing, Packing::ahead);
  const std::int64_t depth = desc.src.dims.back();
  if (desc.dynamic_quant < 0 || (desc.dynamic_quant != 0 && depth % desc.dynamic_quant != 0)) {
    refuse("dynamic quantization's blocks of " + std::to_string(desc.dynamic_quant) + " must divide K, which is " +
           std::to_string(depth));
  }
}

}  // namespace benchjit
