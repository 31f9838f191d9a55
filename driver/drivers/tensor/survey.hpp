// Adds up the errors of one pass, those of right values too, by the kind of data that each comes from.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "driver/drivers/tensor/filler.hpp"
#include "driver/model/deviations.hpp"

namespace benchjit::driver {

class Survey {
 public:
  Survey(const TensorOperation& operation, const Pass& pass, const Buffers& buffers, const SpecialRows& special_rows);

  // For the element `place` of the strip that `walk` is at. Each thread may add its own.
  void add(const reference::Walk& walk, std::size_t place, const Deviation& deviation, bool is_wrong, bool is_nan);

  void add_excused(const reference::Walk& walk, std::size_t place) { ++entry_for(walk, place).excused; }

  std::vector<DataErrors> errors() const;

 private:
  using Tally = std::array<std::optional<DataErrors>, data_names.size()>;

  DataErrors& entry_for(const reference::Walk& walk, std::size_t place);
  Data data_at(const reference::Walk& walk, std::size_t place);

  const SpecialRows& special_rows_;
  Data usual_;  // Of the other rows.
  reference::Walker walker_;
  std::vector<Tally> by_thread_;
};

}  // namespace benchjit::driver
