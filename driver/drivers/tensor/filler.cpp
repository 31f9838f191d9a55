#include "driver/drivers/tensor/filler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "driver/base/bulk_writes.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/random.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/core/strips.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;
using reference::Strips;

// On several threads, in no order.
void for_each_strip_of(const reference::Layout& walked, const reference::Layout& partner,
                       const std::function<void(const Strips&)>& visit) {
  const Strips unvisited(walked, partner);
  in_parallel(static_cast<std::size_t>(unvisited.count()), Strips::max_size, [&](const Share& share) {
    Strips strips = unvisited;
    for (std::size_t strip = share.begin; strip < share.end; ++strip) {
      strips.seek(static_cast<std::int64_t>(strip));
      visit(strips);
    }
  });
}

// The steps of a closed walk, each 1 or 2 in size, which stays between 1 and 60 until it is back at 0.
std::vector<double> closed_walk(std::size_t steps, int sign, std::uint64_t seed) {
  std::vector<double> walk(steps);
  Random random(seed);
  int position = 0;
  for (std::size_t i = 0; i < steps; ++i) {
    const int highest = static_cast<int>(std::min<std::size_t>(2 * (steps - 1 - i), 60));
    const auto allowed = [&](int step) {
      return step != 0 && position + step <= highest && position + step >= std::min(highest, 1);
    };
    int step = 0;
    while (!allowed(step)) step = random.between(-2, 2);
    position += step;
    walk[i] = sign * step;
  }
  return walk;
}

// An element's offset in this tensor is its number among the terms of its sum. It follows the terms' own layout as far
// as it can without leaving gaps.
reference::Layout term_numbers(TensorDesc terms, const Dims& sums) {
  const reference::Layout whole = to_reference(terms);
  for (std::size_t dim = 0; dim < terms.dims.size(); ++dim) {
    if (sums[dim] != 1) terms.dims[dim] = 1;
  }
  std::erase_if(terms.layout.blocks,
                [&](const Block& block) { return terms.dims[block.dim] == 1 || whole.is_padded(block.dim); });
  return to_reference(terms);
}

// The offset of the element with this number in logical order.
std::size_t offset_of_element(const reference::Layout& layout, std::int64_t number) {
  std::int64_t offset = 0;
  for (std::size_t dim = layout.dims().size(); dim-- > 0; number /= layout.dims()[dim]) {
    offset += layout.offset_along(dim, number % layout.dims()[dim]);
  }
  return static_cast<std::size_t>(offset);
}

}  // namespace

bool is_full_check(const Pass& pass) { return pass.purpose == Purpose::check && pass.rule == Rule::full; }

bool is_ordinary(const Pass& pass) {
  return pass.purpose == Purpose::check &&
         (pass.data == Data::ordinary || pass.data == Data::peaks || pass.data == Data::masked);
}

void Filler::fill() {
  fill_attributes();
  operation_.fill(*this);
  if (pass_.purpose != Purpose::timing && pass_.rule != Rule::loose) return;
  // Other libraries rely on zeros in their inputs' padding.
  for (std::size_t place = 0; place < operation_.parameters().size(); ++place) {
    if (operation_.parameters()[place].role != Role::output) set_padding(place, std::byte{0});
  }
}

void Filler::fill_attributes() {
  const Attributes& attributes = operation_.attributes();
  const auto fill_values = [&](Arg arg, Spread spread) {
    const std::optional<double> constant = operation_.parameters()[operation_.place_of(arg)].constant;
    if (constant) return set(arg, *constant);
    draw(arg, spread);
  };
  for (const Quantization& scales : attributes.scales) fill_values(scales_of(scales.tensor), Spread::positive);
  for (const Quantization& points : attributes.zero_points) fill_values(zero_points_of(points.tensor), Spread::small);

  // In a long chain, some operand of every element would be NaN.
  const bool may_be_wild = attributes.post_ops.size() <= 4;
  for (std::size_t index = 0; index < attributes.post_ops.size(); ++index) {
    for (const Arg tensor : {Arg::src1, Arg::weights}) {
      if (operation_.has(of_post_op(index, tensor))) draw_factors(of_post_op(index, tensor), may_be_wild);
    }
    if (operation_.has(of_post_op(index, Arg::condition))) draw(of_post_op(index, Arg::condition), Spread::small);
  }
  for (std::size_t place = 0; place < operation_.parameters().size(); ++place) {
    if (operation_.is_argument(place)) continue;
    // What dst holds before a sum.
    draw_at(place, is_wild_turn(false) ? Spread::wild : Spread::ordinary);
  }
}

Spread Filler::data_spread() const {
  switch (pass_.data) {
    case Data::special_values: return Spread::wild;
    case Data::wide: return Spread::wide;
    case Data::small_numbers: return Spread::small;
    default: return Spread::ordinary;
  }
}

// Whether a factor, or dst before a sum, gets special values: in the first of every four passes, or if late, the last.
bool Filler::is_wild_turn(bool is_late) const {
  return (pass_.data == Data::special_values || pass_.data == Data::special_rows) &&
         pass_.index % 4 == (is_late ? 3 : 0);
}

std::span<std::byte> Filler::bytes_at(std::size_t place) const {
  return {buffers_.at(place), size_in_bytes(operation_.parameters()[place].desc)};
}

void Filler::draw_at(std::size_t place, Spread spread) {
  values_.fill(bytes_at(place), operation_.parameters()[place].desc.type, spread, derive_seed(pass_.seed, place));
}

void Filler::set(Arg arg, double value) {
  const Number number = Number::rounded(to_reference(desc_of(arg).type), value);
  write_repeated(bytes(arg), std::as_bytes(std::span(&number.bits, 1)).first(bytes_of(number.type)));
}

void Filler::draw_factors(Arg arg, bool may_be_wild) {
  constexpr std::int64_t classes = 3;
  const TensorDesc& desc = desc_of(arg);
  const reference::Layout layout = to_reference(desc);
  if (may_be_wild && is_wild_turn(layout.elements() < classes)) return draw(arg, Spread::wild);
  draw(arg, Spread::factors);
  if (pass_.purpose != Purpose::check) return;

  Random random(derive_seed(pass_.seed, static_cast<std::uint64_t>(arg)));
  for (std::int64_t element = 0; element < std::min(layout.elements(), classes); ++element) {
    // Short fractions make products that are rounding ties.
    const double fraction = random.below(4) == 0 ? 0.5 : static_cast<double>(random.next() >> 11) * 0x1p-53;
    const std::array values{1.75 + fraction / 2 * 3, 0.125 + fraction * 0.75, -0.75 - fraction * 3};
    double value = values[static_cast<std::size_t>((element + pass_.index) % classes)];
    // An integer factor isn't made 0, which would hide all that comes before it.
    if (!is_floating(desc.type) && (std::fabs(value) < 1 || desc.type == DataType::u8))
      value = std::ceil(std::fabs(value));
    Number::rounded(to_reference(desc.type), value).store(bytes(arg).data(), offset_of_element(layout, element));
  }
}

void Filler::plant(Arg arg, std::span<const double> values) {
  const reference::Type type = to_reference(desc_of(arg).type);
  const std::span<std::byte> tensor = bytes(arg);
  const std::size_t elements = tensor.size() / bytes_of(type);
  Random random(derive_seed(pass_.seed, "planted"));
  // Most of a small tensor stays as it is, and a lone element does in every second pass.
  if (elements == 1 && pass_.index % 2 == 1) return;
  for (std::size_t i = 0; i < std::min(values.size(), (elements + 3) / 4); ++i) {
    const double value = values[(i + static_cast<std::size_t>(pass_.index)) % values.size()];
    Number::rounded(type, value).store(tensor.data(), random.below(elements));
  }
}

bool Filler::draw_each_value_or(Arg arg, Spread spread) {
  draw(arg, spread);
  const reference::Type type = to_reference(desc_of(arg).type);
  if (spread != Spread::wide || bytes_of(type) > 2) return false;
  const reference::Layout layout = to_reference(desc_of(arg));
  const std::int64_t count = std::int64_t{1} << (8 * bytes_of(type));
  if (layout.elements() < count) return false;
  void* const tensor = bytes(arg).data();
  const bool is_padded = layout.size() != layout.elements();
  const auto write_all = [&]<class Bits>(Bits* elements) {
    // An odd multiplier shuffles them, so that a value doesn't follow from its place.
    const auto value_of = [](std::int64_t number) { return static_cast<Bits>(number * 40503); };
    if (is_padded) {
      for (std::int64_t number = 0; number < count; ++number)
        elements[offset_of_element(layout, number)] = value_of(number);
    } else {
      for (std::int64_t number = 0; number < count; ++number) elements[number] = value_of(number);
    }
  };
  bytes_of(type) == 1 ? write_all(static_cast<std::uint8_t*>(tensor)) : write_all(static_cast<std::uint16_t*>(tensor));
  return true;
}

void Filler::draw_cancelling(Arg arg, const Dims& sums, int sign) {
  const TensorDesc& desc = desc_of(arg);
  const reference::Layout terms = term_numbers(desc, sums);
  // A prime, so that no vector lane or thread sees only some of the steps, and drifts.
  constexpr std::size_t longest_walk = 4099;
  const std::size_t steps = std::min(static_cast<std::size_t>(terms.size()) + 2, longest_walk);
  const auto element_bytes = static_cast<std::size_t>(bytes_of(desc.type));
  std::vector<std::byte> walk(steps * element_bytes);
  reference::round_all(closed_walk(steps, sign, pass_.seed).data(), steps, to_reference(desc.type), walk.data());
  std::byte* const tensor = bytes(arg).data();
  for_each_strip_of(to_reference(desc), terms, [&](const Strips& strips) {
    std::byte* elements = tensor + strips.start() * element_bytes;
    strips.gather_cyclic(walk.data(), steps, elements, element_bytes);
    strips.repeat_period(elements, element_bytes);
  });
}

void Filler::spoil_padding(Arg arg) {
  set_padding(operation_.place_of(arg), pass_.index % 2 == 0 ? std::byte{0xff} : std::byte{0x7b});
}

void Filler::set_padding(std::size_t place, std::byte value) {
  const TensorDesc& desc = operation_.parameters()[place].desc;
  if (desc.layout.blocks.empty()) return;
  const reference::Layout layout = to_reference(desc);
  if (layout.size() == layout.elements()) return;
  const auto element_bytes = static_cast<std::size_t>(bytes_of(desc.type));
  for_each_strip_of(layout, layout.plain(Dims(desc.dims.size(), 1)), [&](const Strips& strips) {
    strips.for_each_padding([&](std::size_t start, std::size_t length) {
      std::memset(buffers_.at(place) + (strips.start() + start) * element_bytes, static_cast<int>(value),
                  length * element_bytes);
    });
  });
}

}  // namespace benchjit::driver
