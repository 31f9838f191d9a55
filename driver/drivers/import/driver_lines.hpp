// How each driver spells a logged call.
#pragma once

#include <string_view>

#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {

bool has_driver(std::string_view primitive);

// For a primitive that has one. Throws std::invalid_argument or Inexpressible.
BatchLine line_for(const LoggedCall& call);

}  // namespace benchjit::driver
