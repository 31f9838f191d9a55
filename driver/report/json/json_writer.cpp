#include "driver/report/json/json_writer.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "driver/base/escape.hpp"
#include "driver/base/text.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {

namespace {

// Members and elements nested no deeper than this each start a line, which gives a line to each result.
constexpr std::size_t line_depth = 2;

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  output_.buffer() += depth_ <= line_depth ? ": " : ":";
  place_ = Place::after_key;
  return *this;
}

void JsonWriter::open(char bracket) {
  separate();
  output_.buffer() += bracket;
  ++depth_;
  place_ = Place::first;
}

void JsonWriter::close(char bracket) {
  std::string& json = output_.buffer();
  if (--depth_ < line_depth && place_ != Place::first) json.append("\n").append(2 * depth_, ' ');
  json += bracket;
  if (depth_ == 0) json += '\n';
  place_ = Place::after_value;
  output_.flush_if_full();
}

void JsonWriter::value(std::string_view text) {
  separate();
  if (style_ == JsonStyle::plain) return append_json_string(output_.buffer(), text);
  std::string json;
  append_json_string(json, text);
  output_.buffer() += replaced(json, "<", "\\u003c");
}

void JsonWriter::value(double number) {
  const std::string text = value_text(number);
  if (!std::isfinite(number)) return value(text);
  // Readers take -0 for an integer, and lose its sign.
  literal(text == "-0" ? "-0.0" : text);
}

void JsonWriter::value(Measured number) {
  std::array<char, 32> text{};
  const double finite = std::isfinite(number.value) ? number.value : 0;
  literal(
      {text.data(), std::to_chars(text.data(), text.data() + text.size(), finite, std::chars_format::general, 7).ptr});
}

void JsonWriter::separate() {
  std::string& json = output_.buffer();
  if (place_ == Place::after_value) json += ',';
  if (place_ != Place::after_key && depth_ <= line_depth) json.append("\n").append(2 * depth_, ' ');
  place_ = Place::after_value;
}

void JsonWriter::literal(std::string_view text) {
  separate();
  output_.buffer() += text;
}

}  // namespace benchjit::driver
