// An ONNX model of one operator, and its bytes as onnx.proto has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "peer_support.hpp"

namespace onnx {

// TensorProto.DataType.
enum class Type : std::uint8_t {
  absent = 0,  // Of an optional input that is left out.
  f32 = 1,
  u8 = 2,
  s8 = 3,
  s32 = 6,
  s64 = 7,
  boolean = 9,
  f16 = 10,
  f64 = 11,
  bf16 = 16,
  f8_e4m3 = 17,
  f8_e5m2 = 19
};

Type type_of(const benchjit_tensor& tensor);
std::size_t bytes_of(Type type);

struct Tensor {
  Type type;
  peer::Shape shape;
  std::optional<int> arg{};       // The benchjit argument that is bound to it.
  std::string constant{};         // Otherwise its elements.
  std::size_t offset = 0;         // In bytes, from the argument's address.
  bool serves_every_row = false;  // Don't split it among threads, even if it has as many rows as the result.
};

using Attribute = std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>>;

struct Operator {
  std::string name;
  std::vector<Tensor> inputs;
  Tensor output;
  std::map<std::string, Attribute> attributes{};
  std::string domain{};
};

std::string name_of_input(std::size_t place);
inline constexpr const char* output_name = "y";

std::string model_bytes(const Operator& only);

}  // namespace onnx
