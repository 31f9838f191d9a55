#include "engine/generate/totals.hpp"

#include <utility>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/memory.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

constexpr int long_sum_bytes = 2 * sizeof(VecImage);

// Kahan's summation, on `count` sums and their carries in memory.
// NOLINTNEXTLINE(performance-unnecessary-value-param): its register is overwritten
void add_compensated(const Xbyak::RegExp& sums, const Xbyak::RegExp& carries, Vec terms, int count) {
  Generator& g = terms.generator();
  const Vec sum = load(g, terms.shape(), sums, count);
  sub(terms, terms, load(g, terms.shape(), carries, count));
  const Vec total = add(sum, terms);
  store(sums, total, count);
  sub(sum, total, sum);
  sub(sum, sum, terms);
  // The carry of an infinite total would be NaN and spoil later sums, so it is set to 0. total - total is NaN in just
  // those lanes.
  sub(total, total, total);
  store(carries, keep_where(compare(Comparison::equal, total, total), sum), count);
}

}  // namespace

std::vector<Vec> folded(std::vector<Vec> accumulators, emit::Binary combine, std::size_t count) {
  for (std::size_t half = accumulators.size() / 2; half >= count; half /= 2) {
    for (std::size_t index = 0; index < half; ++index) {
      compute(combine, accumulators[index], accumulators[index], accumulators[index + half]);
    }
    accumulators.erase(accumulators.begin() + static_cast<std::ptrdiff_t>(half), accumulators.end());
  }
  return accumulators;
}

LongSums::LongSums(Generator& generator, std::vector<Vec> accumulators)
    : generator_(generator),
      accumulators_(std::move(accumulators)),
      area_(generator.stack(), static_cast<int>(accumulators_.size()) * long_sum_bytes) {
  // The accumulators are still zero, so storing them clears the sums and the carries.
  for (std::size_t index = 0; const Vec& zero : accumulators_) {
    store(sum_at(index), zero, zero.lanes());
    store(carry_at(index++), zero, zero.lanes());
  }
}

Xbyak::RegExp LongSums::sum_at(std::size_t index) const { return area_.at(static_cast<int>(index) * long_sum_bytes); }

Xbyak::RegExp LongSums::carry_at(std::size_t index) const { return sum_at(index) + sizeof(VecImage); }

void LongSums::settle_every(const Xbyak::Reg64& turn, unsigned turns) const {
  if (accumulators_.empty()) return;
  Xbyak::Label later;
  generator_.test(turn, turns - 1);
  generator_.jnz(later);
  for (std::size_t index = 0; const Vec& accumulator : accumulators_) {
    add_compensated(sum_at(index), carry_at(index), accumulator, accumulator.lanes());
    clear(accumulator);
    ++index;
  }
  generator_.L(later);
}

void LongSums::finish() const {
  for (std::size_t index = 0; const Vec& accumulator : accumulators_) {
    emit::add(accumulator, accumulator, {generator_.ptr[sum_at(index++)], emit::Alignment::vector});
  }
}

void TotalTable::add(int first_slot, Vec terms, int count) const {
  const Location totals = at(first_slot);
  if (totalling_.tally == Tally::assign) return store_as(totals.type, totals.address, std::move(terms), count);
  if (totalling_.tally == Tally::compensated) {
    const Location carries = walker_.locate(totalling_.carries, base_slot_, first_slot);
    return add_compensated(totals.address, carries.address, std::move(terms), count);
  }
  const Vec earlier = load(terms.generator(), terms.shape(), totals.address, count);
  store(totals.address, result_of(combine(), std::move(terms), earlier), count);
}

void TotalTable::pour(VecShape shape, int first_slot, int count) const {
  const auto recent = [&] { return walker_.locate(totalling_.recent.value(), base_slot_, first_slot); };
  Vec gathered = load(walker_.generator(), shape, recent().address, count);
  store(recent().address, neutral_terms(walker_.generator(), shape, combine()), count);
  add(first_slot, std::move(gathered), count);
}

}  // namespace benchjit::engine
