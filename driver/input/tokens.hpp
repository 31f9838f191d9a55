// Cuts the lines of a batch file into tokens: comments, quotes, continuations and pasted result lines.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace benchjit::driver {

inline constexpr std::string_view repro_marker = "__REPRO:";

struct Token {
  std::string text;
  std::size_t position;  // The line that it starts on, or its place among the arguments.
};

// The tokens of one line, with the lines that continue it.
struct Statement {
  std::vector<Token> tokens;
  bool is_repro = false;  // They followed the repro marker.
  bool continues = false;
  std::size_t bytes = 0;
};

// Throws std::invalid_argument for an open quote or a token past the limit.
void add_line(Statement& statement, std::string_view line, std::size_t number);

// Throws std::invalid_argument where a word processor has put curly quotes for straight ones.
void refuse_curly_quotes(std::string_view token);

// Names any other character in the token that only looks like the right one: `; note that...`, or nothing.
std::string lookalike_note(std::string_view token);

}  // namespace benchjit::driver
