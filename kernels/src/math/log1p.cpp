// log(1 + x).
//
// Worst error over every 17th input: 2.02 ulp at 0.41385978.
#include "benchjit/math/functions.hpp"
#include "math/forms.hpp"

namespace benchjit::math {

// What the sum 1 + x loses, over the sum, is what its logarithm lacks. At -1 and at infinity that is NaN, for which
// `min` puts a number.
Group log1p(Group x, DataType result) {
  Group sum = add(x, 1);
  Group lost = sub(std::move(x), sub(sum, 1));
  Group lacking = min(div(std::move(lost), sum), 1);
  return add(log(std::move(sum), result), std::move(lacking));
}

}  // namespace benchjit::math
