// Layout tags, at every rank.
#include <algorithm>

#include "benchjit/tensor.hpp"
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  for (std::size_t rank = 1; rank <= max_rank; ++rank) {
    TensorDesc tensor{Dims(rank, 3), DataType::f32, {}};
    try {
      tensor.layout = layout_from_tag(input, rank);
      require(tensor.layout.order.size() == rank && std::ranges::max(tensor.layout.order) == rank - 1);
      validate(tensor);
    } catch (const std::invalid_argument&) {
      continue;
    }
    require(size_in_bytes(tensor) >= 3 * sizeof(float));
  }
}
