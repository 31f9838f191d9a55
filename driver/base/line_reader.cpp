#include "driver/base/line_reader.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "driver/base/limits.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

namespace {

std::unique_ptr<std::istream> open_stream(const std::string& path) {
  if (path != "-") return std::make_unique<std::ifstream>(path, std::ios::binary);
  std::ios::sync_with_stdio(false);  // Or it would read a byte at a time.
  return std::make_unique<std::istream>(std::cin.rdbuf());
}

}  // namespace

std::unique_ptr<std::istream> open_input(const std::string& path) {
  const auto refuse = [&](std::string_view cause) { reject("can't read {}: {}", input_name(path), cause); };
  std::error_code ignored;
  if (path != "-" && std::filesystem::is_directory(path, ignored)) refuse("it is a folder, not a file");
  auto stream = open_stream(path);
  if (!*stream) refuse(std::strerror(errno));
  // UTF-16's byte-order mark starts with 0xfe or 0xff, which never occur in UTF-8.
  if (stream->peek() >= 0xfe) refuse("it is UTF-16 or binary; save it as UTF-8 text");
  return stream;
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

LineReader::LineReader(std::istream& stream) : stream_(stream), buffer_(new char[limits::line_bytes + 1]) {}

bool LineReader::refill() {
  stream_.getline(buffer_.get(), limits::line_bytes + 1);
  if (stream_.bad()) throw std::runtime_error(fmt::format("can't read on: {}", std::strerror(errno)));
  const auto count = static_cast<std::size_t>(stream_.gcount());
  unread_ = {buffer_.get(), stream_.good() ? count - 1 : count};
  whole_ = !stream_.fail();
  if (!stream_.eof()) stream_.clear();
  return count != 0;
}

std::optional<Line> LineReader::next() {
  if (whole_ || !unread_.empty()) ++number_;
  if (unread_.empty() && !refill()) return std::nullopt;
  const std::size_t end = unread_.find('\r');
  const bool ended = end != std::string_view::npos;
  std::string_view text = unread_.substr(0, end);
  unread_.remove_prefix(ended ? end + 1 : text.size());
  // A byte-order mark is dropped from any line, since files get joined with cat.
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return Line{text, whole_ || ended};
}

}  // namespace benchjit::driver
