#include "engine/generate/total_table.hpp"

#include <utility>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/memory.hpp"

namespace benchjit::engine {

using namespace emit;

// NOLINTNEXTLINE(performance-unnecessary-value-param): its register is overwritten
void add_compensated(const Xbyak::RegExp& sums, const Xbyak::RegExp& carries, Vec terms, int count) {
  Generator& g = terms.generator();
  const Vec sum = load(g, terms.shape(), sums, count);
  sub(terms, terms, load(g, terms.shape(), carries, count));
  const Vec total = add(sum, terms);
  store(sums, total, count);
  sub(sum, total, sum);
  sub(sum, sum, terms);
  // An infinite total has no carry; its own would be NaN, and spoil it.
  sub(total, total, total);
  store(carries, keep_where(compare(Comparison::equal, total, total), sum), count);
}

TotalTable TotalTable::recent() const {
  const View view{slab_buffer, totalling_.recent_byte_offset, view_.type};
  return {pointers_, base_slot_, view, Totalling{totalling_.combine, Tally::combine}};
}

void TotalTable::add(int first_slot, Vec terms, int count) const {
  const Location totals = locate(first_slot);
  if (totalling_.tally == Tally::assign) return store_as(totals.type, totals.address, std::move(terms), count);
  if (totalling_.tally == Tally::compensated) {
    const View carries{slab_buffer, totalling_.carries_byte_offset, view_.type};
    return add_compensated(totals.address, pointers_.locate(carries, base_slot_, first_slot).address, std::move(terms),
                           count);
  }
  const Vec earlier = load(terms.generator(), terms.shape(), totals.address, count);
  store(totals.address, result_of(combine(), std::move(terms), earlier), count);
}

void TotalTable::pour(Generator& generator, VecShape shape, int first_slot, int count) const {
  std::optional<Vec> gathered;
  {
    const Location from = recent().locate(first_slot);
    gathered = load(generator, shape, from.address, count);
    store(from.address, neutral_terms(generator, shape, combine()), count);
  }
  add(first_slot, std::move(*gathered), count);
}

}  // namespace benchjit::engine
