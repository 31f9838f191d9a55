#include "prelu/generate/formula.hpp"

#include <algorithm>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"

namespace benchjit::prelu {

using namespace emit;

namespace {

Vec without_padding(Vec value, std::span<const int> slots) {
  if (std::ranges::find(slots, padding_slot) == slots.end()) return value;
  const auto bytes = static_cast<std::size_t>(bytes_of(value.type()));
  VecImage kept{};
  for (std::size_t byte = 0; byte < slots.size() * bytes; ++byte) {
    kept[byte] = slots[byte / bytes] == padding_slot ? 0 : 0xff;
  }
  const Source mask = value.generator().constants().frequent(value.shape(), kept);
  return bit_and(std::move(value), mask);
}

}  // namespace

Formula::Formula(Walker& walker, const Arithmetic& arithmetic, int stream_alignment)
    : walker_(walker),
      arithmetic_(arithmetic),
      stream_alignment_(stream_alignment),
      passed_(pointer_to(walker, {Buffer::passed})),
      result_(pointer_to(walker, {Buffer::result})),
      slopes_(pointer_to(walker, arithmetic.slopes)),
      src_(arithmetic.backward() ? pointer_to(walker, {Buffer::src}) : passed_) {}

void Formula::compute(const SourceBlock& block, std::span<const Vec> slopes, std::span<const Vec> sums) {
  const bool converts = arithmetic_.stored != arithmetic_.shape.type;
  const Vec result =
      without_padding(converts ? converted(block, slopes, sums) : unconverted(block, slopes[0], sums), block.slots);
  if (stream_alignment_ != 0) return store_streaming(at(result_, block.offset), result, block.count, stream_alignment_);
  store(at(result_, block.offset), result, block.count);
}

Vec Formula::unconverted(const SourceBlock& block, const Vec& slope, std::span<const Vec> sums) {
  const auto loaded = [&](const Gpr& tensor) {
    return load(generator(), arithmetic_.shape, at(tensor, block.offset), block.count);
  };
  const Vec x = loaded(src_);
  const Vec passed = arithmetic_.backward() ? loaded(passed_) : x;
  const Condition sloped = not_positive(x);
  if (arithmetic_.backward()) add_product_where(sloped, sums[0], x, passed);
  return select(sloped, mul(passed, slope), passed);
}

// The choice is made among stored values, a whole block at a time, so what passes through is never converted.
Vec Formula::converted(const SourceBlock& block, std::span<const Vec> slopes, std::span<const Vec> sums) {
  const int lanes = arithmetic_.lanes();
  std::vector<Vec> products;
  products.reserve(slopes.size());
  for (int first = 0; first < block.count; first += lanes) {
    const auto part = [&](const Gpr& tensor) {
      return load_as(generator(), arithmetic_.shape, arithmetic_.stored, at(tensor, block.offset + first),
                     std::min(lanes, block.count - first));
    };
    Vec passed = part(passed_);
    if (arithmetic_.backward()) {
      const Vec x = part(src_);
      add_product_where(not_positive(x), sums[products.size()], x, passed);
    }
    products.push_back(mul(std::move(passed), slopes[products.size()]));
  }
  Vec scaled = narrow(std::move(products), arithmetic_.stored, Values::tame_products);
  const auto loaded = [&](const Gpr& tensor) {
    return load(generator(), scaled.shape(), at(tensor, block.offset), block.count);
  };
  const Vec passed = loaded(passed_);
  const Condition sloped = not_positive(arithmetic_.backward() ? loaded(src_) : passed);
  return select(sloped, std::move(scaled), passed);
}

Vec Formula::load_slopes(int first_slot, int count) {
  const DataType type = arithmetic_.slopes.type;
  Vec slopes = load_as(generator(), arithmetic_.shape, type, element(slopes_, walker_.b(), first_slot, type), count);
  return arithmetic_.slopes_ready ? slopes : tame(std::move(slopes), arithmetic_.stored);
}

Vec Formula::broadcast_slope(const Xbyak::Reg64& base_slot, int slot) {
  return load_broadcast(generator(), arithmetic_.shape, element(slopes_, base_slot, slot, arithmetic_.shape.type));
}

Xbyak::RegExp Formula::at(const Gpr& tensor, std::int64_t offset) const {
  return element(tensor, walker_.a(), offset, arithmetic_.stored);
}

}  // namespace benchjit::prelu
