#include "driver/drivers/prelu/data.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "driver/base/parallel.hpp"
#include "driver/base/random.hpp"
#include "driver/drivers/prelu/sweep.hpp"
#include "reference/core/strips.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;
using reference::Strips;

enum class Recipe : std::uint8_t {
  wild,        // Every input.
  wild_data,   // With tame slopes, since one wild slope can turn a whole channel into NaN.
  ordinary,    // Sums stay finite.
  small,       // Sums are exact.
  cancelling,  // Sums are exact and small, and no term is zero.
};

Recipe recipe_of(const PreluTensors& tensors, const Pass& pass) {
  using enum Recipe;
  if (pass.purpose == Purpose::timing) return ordinary;
  // An unsigned x is never negative, so its terms are all zero.
  if (tensors.has_sums() && pass.index == 2 && tensors.desc.src.type != DataType::u8) return cancelling;
  if (pass.strictness == Strictness::loose) return tensors.backward() ? small : ordinary;
  // What stands in for a missing file shouldn't drown the user's values in NaN.
  if (pass.purpose == Purpose::given) return ordinary;
  constexpr std::array<Recipe, 4> cycle{wild, ordinary, wild_data, wild_data};
  return cycle[static_cast<std::size_t>(pass.index) % cycle.size()];
}

void fill_with(std::span<std::byte> tensor, const Number& value) {
  reference::with_format(value.type, [&]<class Format>(Format) {
    typename Format::Stored stored{};
    value.store(&stored, 0);
    auto* elements = reinterpret_cast<decltype(stored)*>(tensor.data());
    in_parallel(tensor.size() / sizeof stored, sizeof stored,
                [&](const Share& share) { std::fill(elements + share.begin, elements + share.end, stored); });
  });
}

class PreluFiller {
 public:
  PreluFiller(const PreluTensors& tensors, const Pass& pass, ValuePools& values, const Buffers& buffers)
      : tensors_(tensors), truth_(tensors.truth), pass_(pass), values_(values), buffers_(buffers) {}

  void fill() {
    const Recipe recipe = recipe_of(tensors_, pass_);
    if (pass_.purpose == Purpose::timing && tensors_.in_place) {
      // Any other slope would drive the values to zero or infinity, call by call.
      fill_with(bytes(PreluTensors::weights), Number::rounded(truth_.weights_type, 1));
    } else {
      draw(PreluTensors::weights, recipe == Recipe::wild ? Spread::wild : Spread::factors);
    }
    if (recipe == Recipe::cancelling) {
      write_cancelling_terms();
    } else {
      const Spread tame = recipe == Recipe::small ? Spread::small : Spread::ordinary;
      const Spread spread = recipe == Recipe::wild || recipe == Recipe::wild_data ? Spread::wild : tame;
      draw(PreluTensors::src, spread);
      if (tensors_.backward()) draw(PreluTensors::diff_dst, spread);
    }
    if (pass_.purpose == Purpose::timing || pass_.strictness == Strictness::loose) {
      // Other libraries count on it.
      zero_padding(PreluTensors::src);
      zero_padding(PreluTensors::weights);
      if (tensors_.backward()) zero_padding(PreluTensors::diff_dst);
    } else if (pass_.purpose == Purpose::check && recipe == Recipe::ordinary && tensors_.backward()) {
      plant_unused_infinities();
    }
  }

 private:
  using Slot = PreluTensors::Slot;

  std::span<std::byte> bytes(Slot slot) const { return {buffers_.at(slot), tensors_.bytes_of(slot)}; }

  void draw(Slot slot, Spread spread) {
    const TensorDesc& tensor = slot == PreluTensors::weights ? tensors_.desc.weights : tensors_.desc.src;
    values_.fill(bytes(slot), tensor.type, spread, derive_seed(pass_.seed, slot));
  }

  void zero_padding(Slot slot) const {
    const reference::Layout& layout = tensors_.layout_of(slot);
    if (layout.size() == layout.elements()) return;
    const std::size_t element_bytes = reference::bytes_of(tensors_.type_of(slot));
    for_each_strip_of(layout, layout, [&](const Strips& strips) {
      strips.zero_padding(buffers_.at(slot) + strips.start() * element_bytes, element_bytes);
    });
  }

  // Where x is positive, dy takes no part in the sum, even if it is infinite. Wild data can't show that in a long sum.
  void plant_unused_infinities() const {
    if (!reference::is_floating(truth_.src_type) || truth_.src.size() == 0) return;
    Random random(pass_.seed);
    for (int attempt = 0; attempt < 8; ++attempt) {
      const std::size_t at = random.below(static_cast<std::uint64_t>(truth_.src.size()));
      if (Number::load(truth_.src_type, buffers_.at(PreluTensors::src), at).value() <= 0) continue;
      Number::rounded(truth_.src_type, INFINITY).store(buffers_.at(PreluTensors::diff_dst), at);
    }
  }

  // The dy of a closed walk with steps of 1 and 2, which stays between 1 and 60 until it is back at 0.
  std::vector<std::byte> closed_walk(std::size_t steps) const {
    std::vector<std::byte> walk(steps * reference::bytes_of(truth_.src_type));
    Random random(pass_.seed);
    int position = 0;
    for (std::size_t i = 0; i < steps; ++i) {
      const int highest = static_cast<int>(std::min<std::size_t>(2 * (steps - 1 - i), 60));
      const auto allowed = [&](int step) {
        return step != 0 && position + step <= highest && position + step >= std::min(highest, 1);
      };
      int step = 0;
      while (!allowed(step)) step = random.between(-2, 2);
      position += step;
      Number::rounded(truth_.src_type, -step).store(walk.data(), i);
    }
    return walk;
  }

  // An element's offset in this tensor is its number among its slope's terms. It follows the source's layout as far as
  // it can without leaving gaps.
  reference::Layout term_numbers() const {
    TensorDesc terms = tensors_.desc.src;
    for (std::size_t dim = 0; dim < terms.dims.size(); ++dim) {
      if (truth_.weights.dims()[dim] != 1) terms.dims[dim] = 1;
    }
    std::erase_if(terms.layout.blocks,
                  [&](const Block& block) { return terms.dims[block.dim] == 1 || truth_.src.is_padded(block.dim); });
    return to_reference(terms);
  }

  // With x = -1, a slope's terms are the steps of the walk, so its sum is where the walk has got to: a small whole
  // number, which every type holds, and which one lost or doubled term changes.
  void write_cancelling_terms() {
    fill_with(bytes(PreluTensors::src), Number::rounded(truth_.src_type, -1));
    const reference::Layout terms = term_numbers();
    // A prime, so that no vector lane or thread sees only some of the steps, and drifts.
    constexpr std::size_t longest_walk = 4099;
    const std::size_t steps = std::min(static_cast<std::size_t>(terms.size()) + 2, longest_walk);
    const std::vector<std::byte> walk = closed_walk(steps);
    const std::size_t element_bytes = reference::bytes_of(truth_.src_type);
    for_each_strip_of(truth_.src, terms, [&](const Strips& strips) {
      std::byte* dy = buffers_.at(PreluTensors::diff_dst) + strips.start() * element_bytes;
      strips.gather_cyclic(walk.data(), steps, dy, element_bytes);
      strips.repeat_period(dy, element_bytes);
    });
  }

  const PreluTensors& tensors_;
  const reference::PreluProblem& truth_;
  const Pass& pass_;
  ValuePools& values_;
  const Buffers& buffers_;
};

}  // namespace

int prelu_passes(const PreluTensors& tensors) {
  constexpr std::int64_t enough_elements = 1024;
  return static_cast<int>(
      std::clamp<std::int64_t>(enough_elements / std::max<std::int64_t>(tensors.truth.src.size(), 1), min_passes, 12));
}

bool sums_are_exact(const PreluTensors& tensors, const Pass& pass) {
  return pass.purpose == Purpose::check && recipe_of(tensors, pass) == Recipe::cancelling;
}

void fill_prelu_inputs(const PreluTensors& tensors, const Pass& pass, ValuePools& values, const Buffers& buffers) {
  PreluFiller(tensors, pass, values, buffers).fill();
}

}  // namespace benchjit::driver
