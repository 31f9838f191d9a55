#include "driver/base/escape.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

bool is_alphanumeric(char byte) {
  return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

bool is_one_of(char byte, std::string_view bytes) { return std::ranges::find(bytes, byte) != bytes.end(); }

std::string dumped(std::string_view text, nlohmann::json::error_handler_t on_bad_byte) {
  return nlohmann::json(std::string(text)).dump(-1, ' ', false, on_bad_byte);
}

}  // namespace

bool is_utf8(std::string_view text) {
  using Handler = nlohmann::json::error_handler_t;
  return std::ranges::all_of(text, is_ascii) || dumped(text, Handler::ignore) == dumped(text, Handler::replace);
}

void append_json_string(std::string& json, std::string_view text) {
  // ASCII is escaped here, because calling the JSON library for every string would take most of the time to write a
  // large report.
  const std::size_t start = json.size();
  json += '"';
  for (const char byte : text) {
    if (!is_ascii(byte) || is_control(byte)) {
      json.replace(start, std::string::npos, dumped(text, nlohmann::json::error_handler_t::replace));
      return;
    }
    if (byte == '"' || byte == '\\') json += '\\';
    json += byte;
  }
  json += '"';
}

bool is_shell_safe(std::string_view text) {
  return std::ranges::all_of(
      text, [](char byte) { return is_alphanumeric(byte) || !is_ascii(byte) || is_one_of(byte, "_-:+.,/=@%"); });
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && is_shell_safe(text)) return std::string(text);
  return '\'' + replaced(text, "'", "'\\''") + '\'';
}

std::string xml_text(std::string_view text) {
  std::string xml;
  xml.reserve(text.size() + 16);
  for (const char byte : text) {
    switch (byte) {
      case '&': xml += "&amp;"; break;
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '"': xml += "&quot;"; break;
      case '\n': xml += "&#10;"; break;
      default:
        if (is_control(byte)) {
          xml += printable({&byte, 1});
        } else {
          xml += byte;
        }
    }
  }
  // XML can't hold U+FFFE or U+FFFF, even as references.
  if (xml.find('\xef') == std::string::npos) return xml;
  return replaced(replaced(xml, "\xef\xbf\xbe", "\ufffd"), "\xef\xbf\xbf", "\ufffd");
}

std::string csv_field(std::string_view text) {
  std::string field = !text.empty() && is_one_of(text[0], "=+-@\t\r") ? "'" : "";
  field += text;
  if (std::ranges::none_of(text, [](char byte) { return is_one_of(byte, ",\"\r\n"); })) return field;
  return csv_quoted(field);
}

std::string csv_quoted(std::string_view text) { return '"' + replaced(text, "\"", "\"\"") + '"'; }

std::string markdown_text(std::string_view text) {
  std::string markdown;
  for (const char byte : printable(text)) {
    if (is_one_of(byte, "\\`*_[]|~$#!@")) markdown += '\\';
    markdown += is_one_of(byte, "&<>") ? xml_text({&byte, 1}) : std::string(1, byte);
  }
  return markdown;
}

std::string markdown_code(std::string_view text) {
  // Backticks can't safely quote a backtick, or a bar in a table, and careless renderers take a `<` in them for HTML.
  if (text.find_first_of("`|<") != std::string_view::npos) return "<code>" + markdown_text(text) + "</code>";
  return text.empty() ? "" : '`' + printable(text) + '`';
}

}  // namespace benchjit::driver
