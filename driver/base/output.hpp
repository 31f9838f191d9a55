// Buffered output to a file that is replaced whole or not at all, or to a stream.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "driver/base/file_descriptor.hpp"

namespace benchjit::driver {

// Throws std::system_error, naming the path, for what can't be written.
class Output {
 public:
  // `-` is standard output. Devices and pipes are written directly.
  explicit Output(const std::string& path);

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

  // If a pipe stays full while a held signal is waiting, this text and all later text is dropped.
  void flush();

  // Puts the file in place. Without this call, what was at the path stays.
  void commit();

  bool is_terminal() const;
  bool is_standard_output() const { return standard_; }

 private:
  FileDescriptor create_beside_target(std::string& name) const;
  bool wait_for_room();
  [[noreturn]] void fail() const;

  std::string path_;
  bool standard_;
  std::string target_;  // The path, past any symbolic links. Empty when writing directly.
  unsigned mode_ = 0;
  FileDescriptor file_;  // For a target, this is a draft with no name, so that a killed run leaves nothing behind.
  bool may_block_ = false;
  bool given_up_ = false;
  std::string buffer_;
};

// Calls `write` on a new Output, and commits it only if that returns.
template <class Write>
void write_whole(const std::string& path, Write write) {
  Output output(path);
  write(output);
  output.commit();
}

inline void print_text(std::string_view text) {
  write_whole("-", [&](Output& output) { output.write(text); });
}

// Where text goes: to standard output, or to standard error if the JSON takes standard output.
inline std::string text_path_beside(const std::string& json_path) { return json_path == "-" ? "/dev/stderr" : "-"; }

}  // namespace benchjit::driver
