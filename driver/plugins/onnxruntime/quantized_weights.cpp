#include "onnxruntime/quantized_weights.hpp"

#include <bit>
#include <cstring>

namespace onnx {
namespace {

// The blocks that MLAS has kernels for are the powers of two between these.
constexpr std::size_t least_block = 16;
constexpr std::size_t most_block = 256;

template <class Element>
Element element_at(const void* elements, std::size_t index) {
  Element element;
  std::memcpy(&element, static_cast<const std::byte*>(elements) + index * sizeof element, sizeof element);
  return element;
}

float widened(benchjit_type type, const void* elements, std::size_t index) {
  if (type == BENCHJIT_F32) return element_at<float>(elements, index);
  const std::uint32_t bits = element_at<std::uint16_t>(elements, index);
  if (type == BENCHJIT_BF16) return std::bit_cast<float>(bits << 16);
  // Moving an f16's fields to an f32's places gives its value divided by 2^112, unless its exponent is all ones.
  const std::uint32_t moved = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
  return (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(moved | 0x7f800000) : std::bit_cast<float>(moved) * 0x1p112F;
}

}  // namespace

QuantizedWeights::QuantizedWeights(const benchjit_problem& problem)
    : place_(benchjit_find_argument(&problem, BENCHJIT_ARG_WEIGHTS)),
      arithmetic_(type_of(*problem.src)),
      depth_(static_cast<std::size_t>(problem.src->dims[problem.src->rank - 1])),
      bits_(problem.weights->type == BENCHJIT_S4 || problem.weights->type == BENCHJIT_U4 ? 4 : 8),
      sign_bit_(problem.weights->type == BENCHJIT_S4 || problem.weights->type == BENCHJIT_S8 ? 1U << (bits_ - 1) : 0),
      scales_(groups_of(problem, BENCHJIT_ARG_SCALES + BENCHJIT_ARG_WEIGHTS)),
      zero_points_(groups_of(problem, BENCHJIT_ARG_ZERO_POINTS + BENCHJIT_ARG_WEIGHTS)) {
  using peer::require;
  const benchjit_type type = problem.src->type;
  const benchjit_tensor* bias = peer::find_tensor(problem, BENCHJIT_ARG_BIAS);
  require((type == BENCHJIT_F32 || type == BENCHJIT_F16) && problem.dst->type == type &&
              (bias == nullptr || bias->type == type),
          "MatMulNBits has f32 or f16 for all of its source, bias and result");
  require(scales_ && problem.argument_count == 4U + (zero_points_ ? 1U : 0U) + (bias != nullptr ? 1U : 0U),
          "MatMulNBits has scales, and perhaps zero points, for its weights alone");
  const bool is_widened = type == BENCHJIT_F32 && (scales_->type == BENCHJIT_F16 || scales_->type == BENCHJIT_BF16);
  require(scales_->type == type || is_widened, "MatMulNBits keeps its scales in its source's type");
  require(!zero_points_ || zero_points_->type == problem.weights->type,
          "MatMulNBits has zero points of its weights' type");

  // A group may be cut into blocks, which repeat its values.
  const std::size_t group = std::gcd(scales_->depth, zero_points_ ? zero_points_->depth : 0);
  const std::size_t longest = std::gcd(group, most_block);
  require(longest >= least_block, "MatMulNBits has groups that are multiples of 16 along K");
  const auto allowed = static_cast<std::size_t>(problem.dynamic_quant);
  quantizes_source_ = allowed >= least_block && longest % allowed == 0;
  block_ = quantizes_source_ ? allowed : longest;
}

std::optional<QuantizedWeights::Groups> QuantizedWeights::groups_of(const benchjit_problem& problem, int arg) const {
  const benchjit_tensor* tensor = peer::find_tensor(problem, arg);
  if (tensor == nullptr) return std::nullopt;
  const std::size_t last = tensor->rank - 1;
  const auto across = static_cast<std::size_t>(tensor->dims[last]);
  return Groups{benchjit_find_argument(&problem, arg), tensor->type,
                depth_ / static_cast<std::size_t>(tensor->dims[last - 1]),
                static_cast<std::size_t>(problem.weights->dims[last]) / across, across};
}

void QuantizedWeights::add_to(Operator& made, Columns columns, void* const* addresses) const {
  made.domain = "com.microsoft";
  for (const auto& [name, size] :
       {std::pair{"K", depth_}, {"N", columns.count}, {"bits", bits_}, {"block_size", block_}}) {
    made.attributes[name] = static_cast<std::int64_t>(size);
  }
  made.attributes["accuracy_level"] = accuracy_level();
  made.inputs.push_back(values(columns, addresses));
  made.inputs.push_back(scales(columns, addresses));
  made.inputs.push_back(zero_points(columns, addresses));
  made.inputs.push_back({Type::absent, {}});  // The deprecated g_idx.
}

Tensor QuantizedWeights::values(Columns columns, void* const* addresses) const {
  const std::size_t column_bytes = depth_ * bits_ / 8;
  std::string bytes(static_cast<const char*>(addresses[place_]) + columns.first * column_bytes,
                    columns.count * column_bytes);
  const auto signs = static_cast<char>(bits_ == 4 ? sign_bit_ * 0x11 : sign_bit_);
  for (char& byte : bytes) byte = static_cast<char>(byte ^ signs);
  return {Type::u8, {columns.count, depth_ / block_, block_ * bits_ / 8}, std::nullopt, std::move(bytes)};
}

Tensor QuantizedWeights::scales(Columns columns, void* const* addresses) const {
  Tensor made{arithmetic_, {columns.count, depth_ / block_}};
  const auto append = [&](auto scale) { made.constant.append(reinterpret_cast<const char*>(&scale), sizeof scale); };
  const void* const given = addresses[scales_->place];
  for (std::size_t column = columns.first; column < columns.first + columns.count; ++column) {
    for (std::size_t k = 0; k < depth_; k += block_) {
      const std::size_t index = scales_->index(k, column);
      arithmetic_ == Type::f32 ? append(widened(scales_->type, given, index))
                               : append(element_at<std::uint16_t>(given, index));
    }
  }
  return made;
}

// ONNX Runtime's default zero point is the middle of the range, which is right for signed weights. Each column's zero
// points start on a new byte.
Tensor QuantizedWeights::zero_points(Columns columns, void* const* addresses) const {
  if (!zero_points_ && sign_bit_ != 0) return {Type::absent, {}};
  const std::size_t blocks = depth_ / block_;
  const std::size_t column_bytes = (blocks * bits_ + 7) / 8;
  std::string bytes(columns.count * column_bytes, '\0');
  for (std::size_t column = 0; column < columns.count && zero_points_; ++column) {
    for (std::size_t block = 0; block < blocks; ++block) {
      const std::size_t from = zero_points_->index(block * block_, columns.first + column) * bits_;
      const unsigned pair = element_at<std::uint8_t>(addresses[zero_points_->place], from / 8);
      const unsigned value = (pair >> from % 8 & ((1U << bits_) - 1)) ^ sign_bit_;
      char& byte = bytes[column * column_bytes + block * bits_ / 8];
      byte = static_cast<char>(static_cast<unsigned char>(byte) | value << block * bits_ % 8);
    }
  }
  return {Type::u8, {columns.count, column_bytes}, std::nullopt, std::move(bytes)};
}

}  // namespace onnx
