// Reads a text file a line at a time, however it was saved, in bounded memory.
#pragma once

#include <cstddef>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace benchjit::driver {

// `-` is standard input. Throws std::invalid_argument for a folder, a file that won't open, or one in UTF-16.
std::unique_ptr<std::istream> open_input(const std::string& path);

// What messages call the file at this path.
std::string input_name(const std::string& path);

struct Line {
  std::string_view text;  // Without its line end or a byte-order mark. Valid until the next line is read.
  bool whole;             // False for each piece of a line that is longer than the limit.
};

class LineReader {
 public:
  explicit LineReader(std::istream& stream);

  std::optional<Line> next();

  // The number of the line last read, from 1.
  std::size_t number() const { return number_; }

 private:
  bool refill();

  std::istream& stream_;
  std::unique_ptr<char[]> buffer_;
  std::string_view unread_;
  bool whole_ = true;
  std::size_t number_ = 0;
};

}  // namespace benchjit::driver
