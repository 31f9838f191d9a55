// Writes a subcommand's output whole or not at all.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "driver/base/output.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

template <class Write>
void write_whole(const std::string& path, Write write) {
  Output output(path);
  write(output);
  output.commit();
}

inline void refuse_overwriting(const std::string& input, const std::string& output) {
  const std::string file = input == "-" ? "/dev/stdin" : input;
  std::error_code ignored;
  if (std::filesystem::is_regular_file(file, ignored) && std::filesystem::equivalent(file, output, ignored)) {
    throw std::invalid_argument("the output would replace the input " + excerpt(input) + "; name another file");
  }
}

// Text gives way to JSON on standard output.
inline std::string text_path_beside(const std::string& json_path) { return json_path == "-" ? "/dev/stderr" : "-"; }

inline void print_text(std::string_view text) {
  write_whole("-", [&](Output& output) { output.write(text); });
}

}  // namespace benchjit::driver
