// The options that every driver shares.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/values.hpp"
#include "driver/input/pattern.hpp"
#include "driver/model/driver.hpp"
#include "driver/model/report.hpp"

namespace benchjit::driver {

inline constexpr std::array<Choice<Backend::Kind>, 4> named_backends{{
    {"jit", Backend::Kind::jit},
    {"ref", Backend::Kind::ref},
    {"onednn", Backend::Kind::peer},
    {"xnnpack", Backend::Kind::peer},
}};

struct CommonValues {
  Settings settings;
  std::optional<Pattern> match;
  std::size_t start = 0;
  std::size_t repeats = 1;
  std::optional<Shard> shard;
  std::string json_path;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
  bool resets = false;  // With `--reset`.
};

// Their `set` functions refer to `values`.
std::vector<OptionGroup> common_options(CommonValues& values);

// benchdnn's options that change nothing here.
std::vector<Option> inert_options();

}  // namespace benchjit::driver
