// Results as bytes, for the way from a worker to its supervisor. Both are the same program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

std::string encode_message(std::vector<Result> results);

// Takes the first message off `bytes`, if all of it is there.
std::optional<std::vector<Result>> decode_message(std::string_view& bytes);

}  // namespace benchjit::driver
