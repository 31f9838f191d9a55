#include "onnxruntime/products.hpp"

#include <cstring>

namespace onnx {
namespace {

using peer::require;

peer::Shape shape_of(const benchjit_tensor& tensor) { return {tensor.dims, tensor.dims + tensor.rank}; }

// Whether it is row-major, or row-major with its last two dimensions swapped if `transposed`.
bool lies_plain(const benchjit_tensor& tensor, bool transposed = false) {
  peer::Shape wanted(tensor.rank);
  std::iota(wanted.begin(), wanted.end(), 0);
  if (transposed) std::swap(wanted[tensor.rank - 2], wanted[tensor.rank - 1]);
  peer::Shape own(tensor.order, tensor.order + tensor.rank);
  for (peer::Shape* order : {&wanted, &own})
    std::erase_if(*order, [&](std::size_t dim) { return tensor.dims[dim] == 1; });
  return tensor.block_count == 0 && own == wanted;
}

// The operator's name, for weights that have no scales or zero points.
std::string dense_name(const benchjit_problem& problem) {
  const benchjit_type type = problem.src->type;
  const benchjit_tensor* bias = peer::find_tensor(problem, BENCHJIT_ARG_BIAS);
  const auto is_byte = [](benchjit_type each) { return each == BENCHJIT_S8 || each == BENCHJIT_U8; };
  require(problem.argument_count == (bias != nullptr ? 4 : 3), "ONNX's operator has no such scales or zero points");
  if (is_byte(type) && is_byte(problem.weights->type)) {
    require(problem.dst->type == BENCHJIT_S32 && bias == nullptr, "ONNX's MatMulInteger gives s32, and has no bias");
    require(type == BENCHJIT_U8 || problem.weights->type == BENCHJIT_S8, "ONNX Runtime has no product of s8 and u8");
    return "MatMulInteger";
  }
  require(type == BENCHJIT_F32 || type == BENCHJIT_F16, "ONNX Runtime multiplies f32, f16 and bytes");
  require(problem.weights->type == type && problem.dst->type == type && (bias == nullptr || bias->type == type),
          "ONNX's MatMul and Gemm keep to one type");
  return bias != nullptr ? "Gemm" : "MatMul";
}

// Turns these columns of the weights, which are stored as N rows of K, into K rows.
template <std::size_t ElementBytes>
std::string transposed(const char* weights, std::size_t depth, Columns columns) {
  std::string elements(depth * columns.count * ElementBytes, '\0');
  for (std::size_t column = 0; column < columns.count; ++column) {
    for (std::size_t k = 0; k < depth; ++k) {
      std::memcpy(&elements[(k * columns.count + column) * ElementBytes],
                  weights + ((columns.first + column) * depth + k) * ElementBytes, ElementBytes);
    }
  }
  return elements;
}

}  // namespace

Operator product_for(const benchjit_problem& problem) {
  require(peer::is_integer(problem.src->type) || !peer::is_integer(problem.weights->type),
          "ONNX Runtime's MatMulNBits is for one matrix of weights, under --wtag=any");
  require(lies_plain(*problem.dst), "ONNX's products give rows");
  Operator made{dense_name(problem), {}, {type_of(*problem.dst), shape_of(*problem.dst), BENCHJIT_ARG_DST}};
  const std::size_t rank = problem.dst->rank;
  for (const auto& [arg, attribute] : {std::pair{BENCHJIT_ARG_SRC, "transA"}, {BENCHJIT_ARG_WEIGHTS, "transB"}}) {
    const benchjit_tensor& tensor = *peer::find_tensor(problem, arg);
    Tensor& input = made.inputs.emplace_back(Tensor{type_of(tensor), shape_of(tensor), arg});
    if (lies_plain(tensor)) continue;
    require(lies_plain(tensor, true) && made.name != "MatMulInteger", "ONNX has no product for that layout");
    std::swap(input.shape[rank - 2], input.shape[rank - 1]);
    made.attributes[attribute] = std::int64_t{1};
  }
  made.inputs[1].serves_every_row = rank == 2;
  if (made.name == "Gemm") {
    const benchjit_tensor& bias = *peer::find_tensor(problem, BENCHJIT_ARG_BIAS);
    require(rank == 2 && lies_plain(bias), "ONNX's product with a bias has no batch");
    made.inputs.push_back({type_of(bias), shape_of(bias), BENCHJIT_ARG_BIAS});
  } else if (!made.attributes.empty()) {
    // What ONNX Runtime fuses a Transpose and a MatMul into.
    made.name = "FusedMatMul";
    made.domain = "com.microsoft";
  }
  return made;
}

bool has_constant_weights(const benchjit_problem& problem) {
  if (problem.driver != BENCHJIT_DRIVER_MATMUL || problem.may_pack_weights == 0) return false;
  const auto has_only_ones = [](const std::int64_t* dims, std::size_t count) {
    return std::all_of(dims, dims + count, [](std::int64_t size) { return size == 1; });
  };
  const std::size_t last = problem.dst->rank - 1;
  const benchjit_tensor* bias = peer::find_tensor(problem, BENCHJIT_ARG_BIAS);
  const bool has_usual_bias =
      bias == nullptr || (has_only_ones(bias->dims, last) && bias->dims[last] == problem.dst->dims[last]);
  return has_only_ones(problem.weights->dims, last - 1) && has_usual_bias && lies_plain(*problem.src) &&
         lies_plain(*problem.dst);
}

ConstantProduct::ConstantProduct(const benchjit_problem& problem)
    : src_(type_of(*problem.src)),
      dst_(type_of(*problem.dst)),
      has_bias_(peer::find_tensor(problem, BENCHJIT_ARG_BIAS) != nullptr),
      weights_place_(benchjit_find_argument(&problem, BENCHJIT_ARG_WEIGHTS)) {
  require(problem.post_op_count == 0, "ONNX has no post-ops");
  require(problem.dst->bytes != 0 && problem.src->bytes != 0, "the peer takes no empty tensors");
  require(problem.weights->bytes < std::size_t{1} << 30, "an ONNX model holds under 2 GiB");
  const peer::Shape src = shape_of(*problem.src);
  depth_ = src.back();
  rows_ = peer::product(src.begin(), src.end() - 1);
  columns_ = shape_of(*problem.dst).back();
  if (peer::is_integer(problem.weights->type) && !peer::is_integer(problem.src->type)) {
    name_ = "MatMulNBits";
    impl_ = name_ + ":level" + std::to_string(quantized_.emplace(problem).accuracy_level());
  } else {
    impl_ = name_ = dense_name(problem);
    weights_ = type_of(*problem.weights);
  }
}

Operator ConstantProduct::for_columns(Columns columns, void* const* addresses) const {
  Operator made{name_, {{src_, {rows_, depth_}, BENCHJIT_ARG_SRC}}, {dst_, {rows_, columns.count}, BENCHJIT_ARG_DST}};
  if (quantized_) {
    quantized_->add_to(made, columns, addresses);
  } else {
    const std::size_t bytes = bytes_of(weights_);
    const auto transpose = bytes == 4 ? transposed<4> : bytes == 2 ? transposed<2> : transposed<1>;
    made.inputs.push_back({weights_,
                           {depth_, columns.count},
                           std::nullopt,
                           transpose(static_cast<const char*>(addresses[weights_place_]), depth_, columns)});
  }
  if (has_bias_) made.inputs.push_back({dst_, {columns.count}, BENCHJIT_ARG_BIAS, "", columns.first * bytes_of(dst_)});
  return made;
}

}  // namespace onnx
