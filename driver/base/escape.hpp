// Escapes users' text for each output format, so that it is never read as markup or as a command.
#pragma once

#include <string>
#include <string_view>

namespace benchjit::driver {

bool is_utf8(std::string_view text);

// Appends the text in quotes. Bytes that aren't UTF-8 become U+FFFD.
void append_json_string(std::string& json, std::string_view text);

// Whether a shell and a batch file would both take the text as one word, without quotes.
bool is_shell_safe(std::string_view text);

// Single-quoted unless it is safe.
std::string shell_word(std::string_view text);

// For element content and attribute values.
std::string xml_text(std::string_view text);

// Quoted where RFC 4180 asks for it, and after a ' if a spreadsheet would take it for a formula.
std::string csv_field(std::string_view text);
std::string csv_quoted(std::string_view text);

// Both are safe in a table's cell.
std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);

}  // namespace benchjit::driver
