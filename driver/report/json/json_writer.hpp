// Writes JSON as it goes, so that a report of any size needs no tree in memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "driver/base/output.hpp"

namespace benchjit::driver {

// A measurement, for which seven digits are plenty.
struct Measured {
  double value;
};

// `in_html` escapes `<`, since text inside a script element mustn't hold a tag.
enum class JsonStyle : std::uint8_t { plain, in_html };

class JsonWriter {
 public:
  explicit JsonWriter(Output& output, JsonStyle style = JsonStyle::plain) : output_(output), style_(style) {}

  JsonWriter& key(std::string_view name);
  void open(char bracket);
  void close(char bracket);

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth) { literal(truth ? "true" : "false"); }
  void value(double number);  // Exactly; NaN and infinities as the strings nan, inf and -inf.
  void value(Measured number);
  template <std::integral T>
  void value(T number) {
    literal(std::to_string(number));
  }

  // A value that is JSON already.
  void literal(std::string_view text);

  template <class T>
  void member(std::string_view name, const T& content) {
    key(name).value(content);
  }

  template <class Write>
  void object(Write write_members) {
    open('{');
    write_members();
    close('}');
  }

  template <class Range, class Write>
  void array(const Range& elements, Write write_element) {
    open('[');
    for (const auto& element : elements) write_element(element);
    close(']');
  }

  template <class Range>
  void array(const Range& elements) {
    array(elements, [this](const auto& element) { this->value(element); });
  }

  // An array of objects.
  template <class Range, class Write>
  void objects(const Range& elements, Write write_members) {
    array(elements, [&](const auto& element) { object([&] { write_members(element); }); });
  }

 private:
  enum class Place : std::uint8_t { first, after_value, after_key };

  void separate();

  Output& output_;
  JsonStyle style_;
  std::size_t depth_ = 0;
  Place place_ = Place::after_key;
};

}  // namespace benchjit::driver
