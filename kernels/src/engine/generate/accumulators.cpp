#include "engine/generate/accumulators.hpp"

#include <utility>

#include "benchjit/emit/memory.hpp"
#include "engine/generate/total_table.hpp"

namespace benchjit::engine {

std::vector<emit::Vec> neutral_accumulators(emit::Generator& generator, emit::VecShape shape, emit::Binary combine,
                                            int count) {
  std::vector<emit::Vec> accumulators;
  while (std::cmp_less(accumulators.size(), count)) accumulators.push_back(neutral_terms(generator, shape, combine));
  return accumulators;
}

std::vector<emit::Vec> folded(std::vector<emit::Vec> accumulators, emit::Binary combine, std::size_t count) {
  for (std::size_t half = accumulators.size() / 2; half >= count; half /= 2) {
    for (std::size_t index = 0; index < half; ++index) {
      compute(combine, accumulators[index], accumulators[index], accumulators[index + half]);
    }
    accumulators.erase(accumulators.begin() + static_cast<std::ptrdiff_t>(half), accumulators.end());
  }
  return accumulators;
}

namespace {

constexpr int long_sum_bytes = 2 * sizeof(emit::VecImage);

}  // namespace

LongSums::LongSums(emit::Generator& generator, std::vector<emit::Vec> accumulators)
    : generator_(generator),
      accumulators_(std::move(accumulators)),
      area_(generator.stack(), static_cast<int>(accumulators_.size()) * long_sum_bytes) {
  // The accumulators are zero as yet.
  for (std::size_t index = 0; const emit::Vec& zero : accumulators_) {
    store(sum_at(index), zero, zero.lanes());
    store(carry_at(index++), zero, zero.lanes());
  }
}

Xbyak::RegExp LongSums::sum_at(std::size_t index) const { return area_.at(static_cast<int>(index) * long_sum_bytes); }

Xbyak::RegExp LongSums::carry_at(std::size_t index) const { return sum_at(index) + sizeof(emit::VecImage); }

void LongSums::settle_every(const Xbyak::Reg64& turn, unsigned turns) const {
  if (accumulators_.empty()) return;
  Xbyak::Label later;
  generator_.test(turn, turns - 1);
  generator_.jnz(later);
  for (std::size_t index = 0; const emit::Vec& accumulator : accumulators_) {
    add_compensated(sum_at(index), carry_at(index), accumulator, accumulator.lanes());
    clear(accumulator);
    ++index;
  }
  generator_.L(later);
}

void LongSums::finish() const {
  for (std::size_t index = 0; const emit::Vec& accumulator : accumulators_) {
    emit::add(accumulator, accumulator, {generator_.ptr[sum_at(index++)], emit::Alignment::vector});
  }
}

}  // namespace benchjit::engine
