// One `exec` record of oneDNN's verbose output, and the line of a batch file that makes the same call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace benchjit::driver {

// Thrown for a well-formed call that none of our problems can express. The message names its kind, in the plural:
// `calls on packed or sparse tensors`.
struct Inexpressible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The version of the oneDNN that wrote a record. From 2.5 to 3.2, only the log's heading shows it.
enum class MajorVersion : std::uint8_t { unknown, two, three };

// Digits alone.
bool is_numeral(std::string_view text);

struct LoggedTensor {
  std::string_view type;
  std::string_view tag;
  std::string_view strides{};  // Logged only where they leave gaps.

  std::string_view mask{};  // Of a matmul's bias.
  bool is_packed = false;   // Of a matmul's weights: oneDNN chose the layout, or it has blocks or a compensation.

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

  // The `index`th tensor that has one of these roles. There are several because versions name them differently. Empty
  // if it is missing or undefined.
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

// A record's fields, counted from the one after `exec`. Those before it differ between versions.
enum LoggedField : std::size_t {
  engine_field,
  primitive_field,
  impl_field,
  direction_field,
  tensors_field,
  attributes_field,
  parameters_field,
  dimensions_field,
  time_field
};

// Splits a record at its commas. oneDNN writes numbers in its application's locale, so some may be decimal commas.
// Those are changed to points in `record`, into which the returned fields point.
std::vector<std::string_view> cut_into_fields(std::string& record);

// Nothing if the record is cut short, or has no time.
std::optional<double> logged_ms(const std::vector<std::string_view>& fields);

// Whether one of our drivers runs this oneDNN primitive.
bool has_driver(std::string_view primitive);

// The primitive must have a driver. Throws std::invalid_argument or Inexpressible.
BatchLine line_for(const LoggedCall& call);

struct LoggedFunction {
  std::string algorithm;  // As an option spells it.
  std::string_view alpha;
  std::string_view beta;
};

// Translates an eltwise function, of a primitive or a post-op, to oneDNN 3's name and parameters.
LoggedFunction in_todays_terms(LoggedFunction logged, MajorVersion version);

// `eltwise_relu_use_dst_for_bwd` is `relu_dst`, and `binary_add` is `add`.
std::string algorithm_option(std::string_view logged);

// Only oneDNN 2 logs the value of a common scale or zero point. Where there is none, they are given 0.5 and 1.
void add_attributes(const LoggedCall& call, BatchLine& line);

}  // namespace benchjit::driver
