#include "engine/plan/batches.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/team.hpp"

namespace benchjit::engine {

namespace {

// Whether the neighbouring rows, one to a lane, fill enough of a vector to beat transposing them.
bool fill_lanes(const RowGeometry& geometry, const RowWork& work, int lanes, const Machine& machine) {
  // Without opmasks a partial vector is stored in pieces. Many passes over long rows do that too often.
  const bool needs_whole_vectors =
      info(machine.isa).opmask_registers == 0 && work.passes > 2 && geometry.length >= min_length_to_fill_lanes;
  return geometry.neighbours.count >= (needs_whole_vectors ? lanes : lanes / 2);
}

}  // namespace

bool suits(const RowGeometry& geometry, const RowWork& work, int lanes, const Machine& machine) {
  if (geometry.is_consecutive()) return true;
  // A single pass has nothing to keep in the cache, and is fastest in memory order. Totals of columns need neighbouring
  // columns in one vector, which only consecutive rows give.
  if (work.passes == 1 || work.has_column_totals) return false;
  if (geometry.piece == 1) return fill_lanes(geometry, work, lanes, machine);
  return geometry.piece >= lanes / 2 && geometry.piece <= max_piece;
}

std::optional<Batching> choose_batching(const RowGeometry& geometry, const RowWork& work, int lanes,
                                        const Machine& machine) {
  if (geometry.length > max_row_length) return std::nullopt;
  const std::int64_t groups = turns_of(geometry.groups);
  const std::int64_t neighbours = geometry.neighbours.count;

  const int shares = shares_for(work.effort(), machine.threads);
  const bool turns = geometry.is_consecutive() &&
                     geometry.length * work.dense_operands < turning_length * work.passes && neighbours >= lanes &&
                     !work.has_column_totals && work.dense_operands <= 4;
  Batching batching{Rowwise::Lanes::across, turns, 0, shares};
  if (turns || geometry.piece == 1) {
    batching.rows =
        std::min(std::int64_t{lanes} * (work.most_row_totals > 1 ? 2 : 4), next_multiple(neighbours, lanes));
  } else {
    // A batch should be large, since its rows' totals are processed together, one to a lane. But it must stay in L1
    // between passes. If the tensors come from memory, smaller batches mix reading and writing better.
    const bool from_memory = machine.outgrows_caches(work.elements * work.bytes);
    const std::int64_t eighths = from_memory ? 3 : 6;
    const auto room = machine.first_cache() * eighths / 8;
    const std::int64_t fitting = work.passes == 1 ? lanes : room / (geometry.length * work.bytes);
    const std::int64_t for_each_share = neighbours * groups / (shares == 1 ? 1 : 4 * shares);
    batching.lanes = Rowwise::Lanes::along;
    batching.rows = std::clamp<std::int64_t>(std::min({fitting, for_each_share, neighbours}), 1, max_batch_rows);
    if (batching.rows > lanes && batching.rows < neighbours) batching.rows -= batching.rows % lanes;
    // If a row doesn't fit L1, a temporary in the slab is one more stream through the caches, so it is kept in the
    // result instead. But not if the result goes to memory, where it should be written only once.
    batching.uses_hosts = fitting == 0 && !from_memory && geometry.is_consecutive();
  }
  // Threads would have narrow strips of columns here. Step by step they get whole lines, but it takes more passes.
  if (shares > 1 && geometry.piece == 1 && !turns && groups < shares &&
      neighbours * groups < min_shared_columns * shares) {
    if (work.elements >= min_elements_to_share_strips) return std::nullopt;
    if (2 * neighbours * groups < min_shared_columns * shares) batching.shares = 1;
  }
  // With too few batches for the threads, run each step over the whole tensor, so that threads can share a row.
  const std::int64_t batches = divide_up(neighbours, batching.rows) * groups;
  // Even a step that only reads must be worth sharing, or the row would travel between the cores from step to step.
  if (2 * batches <= shares_for(work.elements * bytes_of(DataType::f32), machine.threads)) return std::nullopt;
  batching.shares = static_cast<int>(std::min<std::int64_t>(batching.shares, batches));
  // A slab has room for a whole batch, even where lanes are unused. If the slabs would be larger than the tensor,
  // temporaries of the tensor's size take less memory.
  const std::int64_t in_slabs = batching.rows * geometry.length * batching.shares;
  if (work.temporaries != 0 && in_slabs > std::max(work.elements, max_spare_elements)) return std::nullopt;
  return batching;
}

}  // namespace benchjit::engine
