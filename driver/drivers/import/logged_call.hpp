// One `exec` record of oneDNN's verbose output, and the line of a batch file that makes the same call.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace benchjit::driver {

// A well-formed call that no problem here makes. The message names its kind, in the plural: `calls on packed or sparse
// tensors`.
struct Inexpressible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of the oneDNN that wrote a record. From 2.5 to 3.2, only the log's heading tells.
enum class MajorVersion : std::uint8_t { unknown, two, three };

// Digits alone.
bool is_numeral(std::string_view text);

struct LoggedTensor {
  std::string_view type;
  std::string_view tag;
  std::string_view strides{};  // Logged only where they leave gaps.

  bool operator==(const LoggedTensor&) const = default;
};

// The record's fields, as text. The functions throw std::invalid_argument for what it lacks, or Inexpressible.
struct LoggedCall {
  std::string_view primitive;
  std::string_view direction;
  std::string_view tensors;
  std::string_view attributes;
  std::string_view parameters;
  std::string_view dimensions;
  MajorVersion version;

  // The `index`th tensor with one of these roles, which versions name differently. Nothing if it is undefined.
  std::optional<LoggedTensor> find_tensor(std::initializer_list<std::string_view> roles, int index = 0) const;
  LoggedTensor tensor(std::initializer_list<std::string_view> roles, int index = 0) const;

  // The value of `alg:...`, `alpha:...` and the like.
  std::optional<std::string_view> find_parameter(std::string_view key) const;
  std::string_view parameter(std::string_view key) const;
};

struct BatchLine {
  std::string_view driver;
  std::vector<std::pair<std::string, std::string>> options{};
  std::string descriptor{};

  void add(std::string_view option, std::string_view value) { options.emplace_back(option, value); }

  // With a colon between them.
  void add(std::string_view option, std::string_view first, std::string_view second) {
    add(option, std::string(first).append(1, ':').append(second));
  }
};

}  // namespace benchjit::driver
