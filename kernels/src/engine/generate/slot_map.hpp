// Between lanes and slots: an input gathered into a vector, and a vector of terms scattered into their totals.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/generate/evaluator.hpp"
#include "engine/generate/totals.hpp"

namespace benchjit::engine {

// Lane i is element `wanted[i]`, or as in a permutation if that is negative. Only `extent` elements may be read.
emit::Vec gather(emit::Generator& generator, emit::VecShape shape, Location from, std::vector<int> wanted, int extent);

// The slots of consecutive elements, taken a vector at a time. No slot beyond the highest is touched.
class SlotMap {
 public:
  SlotMap(const Evaluator& evaluator, std::span<const int> slots);

  int vectors() const { return static_cast<int>(divide_up(static_cast<std::int64_t>(slots_.size()), lanes_)); }

  emit::Vec gather(const Binding& input, int vector) const;
  // Call it once for each vector, in order. A total goes to the table when its last term is in.
  void scatter(int vector, emit::Vec terms, const TotalTable& table);

  // Empties these slots of the table's recent totals into it.
  void pour(const TotalTable& table) const;

 private:
  std::vector<int> slots_of(int vector) const;

  const Evaluator& evaluator_;
  std::span<const int> slots_;
  int lanes_;
  int extent_;
  std::vector<int> last_vector_;  // For each vector of slots, the last that has a term for it.
  std::map<int, emit::Vec> unfinished_;
};

}  // namespace benchjit::engine
