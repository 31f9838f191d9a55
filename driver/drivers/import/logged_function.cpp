#include "driver/drivers/import/logged_function.hpp"

namespace benchjit::driver {

LoggedFunction in_todays_terms(LoggedFunction logged, MajorVersion version) {
  if (logged.algorithm == "bounded_relu") return {"clip", "0", logged.alpha};
  if (logged.algorithm == "logsigmoid") return {"soft_relu", "-1", "0"};
  if (logged.algorithm == "soft_relu_v2") return {"soft_relu", logged.alpha, "0"};
  // These two had no parameters in oneDNN 2. In 3, zeros make the first a constant and the second undefined.
  const bool has_only_zeros = logged.alpha == "0" && logged.beta == "0";
  if (version == MajorVersion::two || (version == MajorVersion::unknown && has_only_zeros)) {
    if (logged.algorithm == "hardswish") return {"hardswish", "0.16666667", "0.5"};
    if (logged.algorithm == "soft_relu") return {"soft_relu", "1", "0"};
  }
  return logged;
}

}  // namespace benchjit::driver
