#include "driver/input/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "driver/base/limits.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

constexpr std::string_view no_break_space = "\u00a0";
constexpr std::array<std::string_view, 5> curly_quotes{"\u2018", "\u2019", "\u201c", "\u201d", "\u201e"};

// The length of the blank at the start of the text, or 0.
std::size_t blank_length(std::string_view text) {
  if (text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r')) return 1;
  return text.starts_with(no_break_space) ? no_break_space.size() : 0;
}

// Where in a token a quote may open, besides its start: an option's value, or a problem's name. Elsewhere a quote is an
// ordinary character, as it is everywhere for benchdnn.
std::size_t value_start(std::string_view token) {
  const std::string_view mark = token.starts_with('-') ? "=" : "_n";
  const std::size_t at = token.find(mark);
  return at == std::string_view::npos ? 0 : at + mark.size();
}

struct Word {
  std::string text;
  bool continues = false;
};

// Takes the word at the start of `rest`.
Word take_word(std::string_view& rest) {
  Word word;
  std::size_t at = 0;
  std::size_t quote_end = 0;
  while (at < rest.size() && blank_length(rest.substr(at)) == 0) {
    const char byte = rest[at];
    const bool opens = (byte == '\'' || byte == '"') && (at == quote_end || at == value_start(rest.substr(0, at)));
    if (opens) {
      const std::size_t close = rest.find(byte, at + 1);
      if (close == std::string_view::npos) reject("{}: the quote {} isn't closed on its line", excerpt(rest), byte);
      // Double quotes around a problem's name are kept for the driver to parse, as they are when the whole token is
      // quoted.
      const bool keeps_quotes = byte == '"' && at != quote_end && !rest.starts_with('-');
      word.text += keeps_quotes ? rest.substr(at, close - at + 1) : rest.substr(at + 1, close - at - 1);
      at = quote_end = close + 1;
    } else if (at == quote_end && rest.substr(at).starts_with("\\'")) {  // The shell's way to quote a quote: '\''.
      word.text += '\'';
      at = quote_end += 2;
    } else {
      word.text += rest[at++];
    }
    if (word.text.size() > limits::token_bytes) break;
  }
  word.continues = at != quote_end && word.text.ends_with('\\');
  if (word.continues) word.text.pop_back();
  rest.remove_prefix(at);
  return word;
}

// Where the arguments start in a pasted result line, after its marker; 0 for any other line. A marker inside a comment
// or a name doesn't count.
std::size_t repro_start(std::string_view line) {
  const std::size_t at = line.find(repro_marker);
  if (at == std::string_view::npos) return 0;
  const std::string_view before = trimmed(line.substr(0, at));
  const bool is_result = before.empty() || before.ends_with(')') || before.ends_with("ED");
  const bool hidden = before.starts_with('#') || before.find(" # ") != std::string_view::npos ||
                      before.find("_n\"") != std::string_view::npos;
  return is_result && !hidden ? at + repro_marker.size() : 0;
}

}  // namespace

void add_line(Statement& statement, std::string_view line, std::size_t number) {
  const std::size_t start = repro_start(line);
  statement.is_repro |= start != 0;
  line.remove_prefix(start);
  while (!line.empty() && line[0] != '#') {
    if (const std::size_t blank = blank_length(line); blank != 0) {
      line.remove_prefix(blank);
      continue;
    }
    Word word = take_word(line);
    const bool lone_backslash = word.continues && word.text.empty();
    if ((statement.continues || lone_backslash) && !statement.tokens.empty()) {
      statement.tokens.back().text += word.text;
    } else {
      statement.tokens.push_back({std::move(word.text), number});
    }
    statement.continues = word.continues;
    if (const std::string& text = statement.tokens.back().text; text.size() > limits::token_bytes) {
      reject("{}: the token is longer than the limit of {} bytes", excerpt(text), limits::token_bytes);
    }
  }
}

void refuse_curly_quotes(std::string_view token) {
  const std::string_view value = token.substr(value_start(token));
  const auto opens = [&](std::string_view quote) { return token.starts_with(quote) || value.starts_with(quote); };
  if (std::ranges::any_of(curly_quotes, opens)) {
    reject("it has curly quotes; use straight ones (\" or ')");
  }
}

std::string lookalike_note(std::string_view token) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> lookalikes{{
      {"\u2013", "an en dash, not hyphens"},
      {"\u2014", "an em dash, not hyphens"},
      {"\u2212", "a minus sign, not a hyphen"},
      {"\u00d7", "a multiplication sign, not an x"},
      {"\u200b", "a zero-width space"},
      {"\x1b[", "a terminal's colour code"},
      {no_break_space, "a no-break space"},
  }};
  for (const auto& [character, description] : lookalikes) {
    if (token.find(character) != std::string_view::npos) return fmt::format("; note that it has {}", description);
  }
  return "";
}

}  // namespace benchjit::driver
