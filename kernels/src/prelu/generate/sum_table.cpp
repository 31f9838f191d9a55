#include "prelu/generate/sum_table.hpp"

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"
#include "prelu/generate/formula.hpp"

namespace benchjit::prelu {

using namespace emit;

SumTable::SumTable(Walker& walker, const Sums& sums)
    : walker_(walker),
      summation_(sums.summation),
      type_(sums.view.type),
      sums_(pointer_to(walker, sums.view)),
      carries_(summation_ == Summation::compensated ? pointer_to(walker, {Buffer::slab, sums.carries_byte_offset})
                                                    : sums_) {}

void SumTable::add(int first_slot, Vec terms, int count) const {
  Generator& g = walker_.generator();
  const Xbyak::RegExp sum_at = at(sums_, first_slot);
  if (summation_ == Summation::assign) return store_as(type_, sum_at, std::move(terms), count);
  const Vec sum = load(g, terms.shape(), sum_at, count);
  if (summation_ == Summation::add) return store(sum_at, emit::add(std::move(terms), sum), count);

  const Xbyak::RegExp carry_at = at(carries_, first_slot);
  sub(terms, terms, load(g, terms.shape(), carry_at, count));
  const Vec total = emit::add(sum, terms);
  store(sum_at, total, count);
  sub(sum, total, sum);
  sub(sum, sum, terms);
  // An infinite total has no carry; its own would be NaN, and spoil it.
  sub(total, total, total);
  store(carry_at, keep_where(compare(Comparison::equal, total, total), sum), count);
}

Vec SumTable::take(VecShape shape, int first_slot, int count) const {
  Vec sums = load(walker_.generator(), shape, at(sums_, first_slot), count);
  store(at(sums_, first_slot), zeros(walker_.generator(), shape), count);
  return sums;
}

}  // namespace benchjit::prelu
