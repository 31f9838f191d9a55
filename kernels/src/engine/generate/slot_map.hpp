// Moves values between lanes and slots: it gathers a broadcast input into a vector, and scatters a vector of terms into
// their totals.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/generate/evaluator.hpp"
#include "engine/generate/totals.hpp"

namespace benchjit::engine {

// Lane i of the result is element `wanted[i]` of `from`. An entry may also be zero_lane or any_lane, as for
// emit::permute. Only the first `extent` elements are read.
emit::Vec gather(emit::Generator& generator, emit::VecShape shape, Location from, std::vector<int> wanted, int extent);

// Knows the slot of each of some consecutive elements, and serves them a vector at a time. It touches no slot beyond
// the highest.
class SlotMap {
 public:
  SlotMap(const Evaluator& evaluator, std::span<const int> slots);

  int vectors() const { return static_cast<int>(divide_up(static_cast<std::int64_t>(slots_.size()), lanes_)); }
  // Whether the elements fill whole vectors, and element i has slot i.
  bool is_one_to_one() const;

  emit::Vec gather(const Binding& input, int vector) const;
  // Call it once for each vector, in order. A total waits in a register until its last term, and then goes to the
  // table.
  void scatter(int vector, emit::Vec terms, const TotalTable& table);

  // Calls TotalTable::pour for all of these slots.
  void pour(const TotalTable& table) const;

 private:
  std::vector<int> slots_of(int vector) const;

  const Evaluator& evaluator_;
  std::span<const int> slots_;
  int lanes_;
  int extent_;
  std::vector<int> last_vector_;  // For each vector of slots, the last vector of elements that has a term for it.
  std::map<int, emit::Vec> unfinished_;
};

}  // namespace benchjit::engine
