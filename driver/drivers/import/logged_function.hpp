// Respells a logged eltwise function, of a primitive or a post-op, as oneDNN 3 has it.
#pragma once

#include <string>
#include <string_view>

#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {

struct LoggedFunction {
  std::string algorithm;  // As an option spells it.
  std::string_view alpha;
  std::string_view beta;
};

LoggedFunction in_todays_terms(LoggedFunction logged, MajorVersion version);

}  // namespace benchjit::driver
