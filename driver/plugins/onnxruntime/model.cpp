#include "onnxruntime/model.hpp"

#include <array>
#include <string_view>

namespace onnx {
namespace {

// A protocol buffer. Each function appends one field, by its number.
class Message {
 public:
  Message& integer(int field, std::int64_t value) { return key(field, 0).varint(static_cast<std::uint64_t>(value)); }
  Message& text(int field, std::string_view value) { return key(field, 2).varint(value.size()).raw(value); }
  Message& message(int field, const Message& value) { return text(field, value.bytes_); }
  Message& real(int field, float value) {
    return key(field, 5).raw({reinterpret_cast<const char*>(&value), sizeof value});
  }

  const std::string& bytes() const { return bytes_; }

 private:
  Message& key(int field, int wire_type) { return varint(static_cast<std::uint64_t>(field << 3 | wire_type)); }

  Message& varint(std::uint64_t value) {
    for (; value > 0x7f; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }

  Message& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }

  std::string bytes_;
};

Message value_info(const std::string& name, const Tensor& tensor) {
  Message shape;
  for (const std::size_t size : tensor.shape) shape.message(1, Message().integer(1, static_cast<std::int64_t>(size)));
  const Message type = Message().integer(1, static_cast<std::int64_t>(tensor.type)).message(2, shape);
  return Message().text(1, name).message(2, Message().message(1, type));
}

Message initializer(const std::string& name, const Tensor& tensor) {
  Message message;
  for (const std::size_t size : tensor.shape) message.integer(1, static_cast<std::int64_t>(size));
  return message.integer(2, static_cast<std::int64_t>(tensor.type)).text(8, name).text(9, tensor.constant);
}

// Field 20 says which of the others holds the value.
Message attribute(const std::string& name, const Attribute& value) {
  Message message = Message().text(1, name);
  if (const auto* real = std::get_if<float>(&value)) return message.real(2, *real).integer(20, 1);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return message.integer(3, *integer).integer(20, 2);
  if (const auto* text = std::get_if<std::string>(&value)) return message.text(4, *text).integer(20, 3);
  for (const std::int64_t each : std::get<std::vector<std::int64_t>>(value)) message.integer(8, each);
  return message.integer(20, 7);
}

}  // namespace

Type type_of(const benchjit_tensor& tensor) {
  using enum Type;
  constexpr std::array in_order{f32, bf16, f16, s32, s8, u8, f64, s64, f8_e5m2, f8_e4m3};
  peer::require(static_cast<std::size_t>(tensor.type) < in_order.size(), "ONNX's operator takes no 4-bit tensors");
  return in_order[tensor.type];
}

std::size_t bytes_of(Type type) {
  switch (type) {
    case Type::s64:
    case Type::f64: return 8;
    case Type::f32:
    case Type::s32: return 4;
    case Type::f16:
    case Type::bf16: return 2;
    default: return 1;
  }
}

std::string name_of_input(std::size_t place) { return "x" + std::to_string(place); }

std::string model_bytes(const Operator& only) {
  Message node;
  Message graph;
  for (std::size_t place = 0; place < only.inputs.size(); ++place) {
    const Tensor& input = only.inputs[place];
    const std::string name = input.type == Type::absent ? "" : name_of_input(place);
    node.text(1, name);
    if (name.empty()) continue;
    graph.message(input.arg ? 11 : 5, input.arg ? value_info(name, input) : initializer(name, input));
  }
  node.text(2, output_name).text(4, only.name).text(7, only.domain);
  for (const auto& [name, value] : only.attributes) node.message(5, attribute(name, value));
  graph.message(1, node).text(2, only.name).message(12, value_info(output_name, only.output));

  // Operator set 23, of IR version 11, is the first with RMSNormalization.
  Message model = Message().integer(1, 11).message(7, graph);
  model.message(8, Message().text(1, "").integer(2, 23));
  return model.message(8, Message().text(1, "com.microsoft").integer(2, 1)).bytes();
}

}  // namespace onnx
