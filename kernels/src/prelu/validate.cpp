// Which PReLU problems are defined.
#include <stdexcept>
#include <string>

#include "benchjit/prelu.hpp"

namespace benchjit {
namespace {

std::string shape_text(const Dims& dims) {
  std::string text;
  for (const std::int64_t dim : dims) text.append(text.empty() ? "" : "x").append(std::to_string(dim));
  return text;
}

void validate_broadcast(const Dims& src, const Dims& weights) {
  const auto refuse = [&](const std::string& cause) {
    throw std::invalid_argument("weights " + shape_text(weights) + " don't broadcast to " + shape_text(src) + ": " +
                                cause);
  };
  if (weights.size() != src.size()) {
    refuse("their rank is " + std::to_string(weights.size()) + ", but must be " + std::to_string(src.size()));
  }
  for (std::size_t dim = 0; dim < src.size(); ++dim) {
    if (weights[dim] == 1 || weights[dim] == src[dim]) continue;
    refuse("dimension " + std::to_string(dim) + " is " + std::to_string(weights[dim]) + ", but must be 1" +
           (src[dim] == 1 ? "" : " or " + std::to_string(src[dim])));
  }
}

void validate_types(Direction direction, DataType src, DataType weights) {
  const auto mixes = [](DataType type) { return bytes_of(type) <= 4 && type != DataType::u32; };
  if (mixes(src) && mixes(weights)) return;
  if (src == weights && (src == DataType::f64 || (src == DataType::s64 && direction == Direction::forward))) return;
  throw std::invalid_argument(std::string(direction == Direction::forward ? "forward" : "backward") +
                              " PReLU has no types " + std::string(name(src)) + ":" + std::string(name(weights)) +
                              ": it takes any pair of f32, bf16, f16, s32, s8 and u8, f64:f64, and s64:s64 forward");
}

}  // namespace

void validate(const PreluDesc& desc) {
  validate(desc.src);
  validate(desc.weights);
  validate_broadcast(desc.src.dims, desc.weights.dims);
  validate_types(desc.direction, desc.src.type, desc.weights.type);
}

}  // namespace benchjit
