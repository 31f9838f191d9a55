// Between lanes and slots: slopes gathered into a vector, and its terms scattered back into their sums.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "prelu/generate/formula.hpp"
#include "prelu/generate/sum_table.hpp"

namespace benchjit::prelu {

// The slots of consecutive elements, taken a vector at a time. No slot beyond the highest is touched.
class SlotMap {
 public:
  SlotMap(Formula& formula, std::span<const int> slots);

  int vectors() const { return static_cast<int>(divide_up(static_cast<std::int64_t>(slots_.size()), lanes_)); }

  emit::Vec gather(int vector);

  // Call it once for each vector, in order. A sum goes to the table when its last term is in.
  void scatter(int vector, emit::Vec terms, const SumTable& table);

  // Empties these slots of one table into another.
  void pour(const SumTable& from, const SumTable& to) const;

 private:
  std::vector<int> slots_of(int vector) const;

  Formula& formula_;
  std::span<const int> slots_;
  int lanes_;
  int extent_;
  std::vector<int> last_vector_;  // For each vector of slots, the last that has a term for it.
  std::map<int, emit::Vec> unfinished_;
};

}  // namespace benchjit::prelu
