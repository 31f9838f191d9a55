#include "driver/run/wire.hpp"

#include <array>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace benchjit::driver {
namespace {

// One description of each type serves both directions: `raw` either appends bytes or overwrites them, and a size or
// an alternative that is read is then applied to its container.
template <class Raw>
class Archive {
 public:
  explicit Archive(Raw raw) : raw_(raw) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit(fields), ...);
  }

 private:
  template <class Plain>
  requires std::is_trivially_copyable_v<Plain>
  void visit(Plain& value) { raw_(&value, sizeof value); }

  void visit(std::string& text) {
    resize(text);
    raw_(text.data(), text.size());
  }

  template <class Item>
  void visit(std::vector<Item>& items) {
    resize(items);
    for (Item& item : items) visit(item);
  }

  template <class Second>
  void visit(std::pair<std::string, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  void visit(Value& value) {
    static const std::array<Value, std::variant_size_v<Value>> alternatives{0.0, std::int64_t{}, std::uint64_t{},
                                                                            std::string()};
    std::size_t index = value.index();
    visit(index);
    if (index != value.index()) value = alternatives.at(index);
    std::visit(*this, value);
  }

  template <class Item>
  requires(!std::is_trivially_copyable_v<Item>) void visit(std::optional<Item>& item) {
    bool present = item.has_value();
    visit(present);
    if (present) visit(item ? *item : item.emplace());
  }

  template <ListsMembers Record>
  requires(!std::is_trivially_copyable_v<Record>) void visit(Record& record) {
    Record::members([&, this](std::string_view /*key*/, auto member, Saved /*saved*/) { this->visit(record.*member); });
  }

  template <class Container>
  void resize(Container& container) {
    std::size_t size = container.size();
    visit(size);
    container.resize(size);
  }

  Raw raw_;
};

}  // namespace

std::string encode_message(std::vector<Result> results) {
  std::string message(sizeof(std::size_t), '\0');
  Archive([&](void* bytes, std::size_t size) { message.append(static_cast<const char*>(bytes), size); })(results);
  const std::size_t size = message.size();
  std::memcpy(message.data(), &size, sizeof size);
  return message;
}

std::optional<std::vector<Result>> decode_message(std::string_view& bytes) {
  std::size_t message_size = 0;
  if (bytes.size() < sizeof message_size) return std::nullopt;
  std::memcpy(&message_size, bytes.data(), sizeof message_size);
  if (bytes.size() < message_size) return std::nullopt;
  std::string_view body = bytes.substr(0, message_size).substr(sizeof message_size);
  bytes.remove_prefix(message_size);
  std::vector<Result> results;
  Archive([&](void* field, std::size_t size) {
    if (body.copy(static_cast<char*>(field), size) != size) throw std::runtime_error("a worker's message is damaged");
    body.remove_prefix(size);
  })(results);
  return results;
}

}  // namespace benchjit::driver
