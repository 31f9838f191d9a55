// Buffered output to a file that is replaced whole or not at all, or to a stream.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

namespace benchjit::driver {

// Throws std::system_error, naming the path, for what can't be written.
class Output {
 public:
  // `-` is standard output. Devices and pipes are written directly.
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view text) {
    buffer_ += text;
    flush_if_full();
  }

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }

  // For a writer that appends many small pieces, and then calls flush_if_full.
  std::string& buffer() { return buffer_; }
  void flush_if_full() {
    if (buffer_.size() >= std::size_t{1} << 16) flush();
  }

  void flush();

  // Puts the file in place. Without this call, what was at the path stays.
  void commit();

  bool is_terminal() const;
  bool is_standard_output() const { return standard_; }

 private:
  void open_beside_target();
  [[noreturn]] void fail() const;

  std::string path_;
  bool standard_;
  std::string target_;     // The path, past any symbolic links.
  std::string temporary_;  // Empty when writing directly.
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace benchjit::driver
