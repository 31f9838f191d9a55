// Loads a library in a child first, since its constructors and destructors may crash, exit or hang.
#pragma once

#include <functional>
#include <optional>

#include "driver/model/result.hpp"
#include "driver/model/settings.hpp"

namespace benchjit::driver {

// For a library's constructors, and for its destructors.
inline constexpr double library_timeout_seconds = 10;

// `load` returns the library's handle. What ended the child in `load` or in the library's destructors, if anything did.
// Only then is its output shown.
std::optional<Violation> rehearse_loading(const Backend& backend, std::optional<double> timeout_seconds,
                                          const std::function<void*()>& load);

}  // namespace benchjit::driver
