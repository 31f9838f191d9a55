#include "engine/plan/batches.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/team.hpp"
#include "engine/plan/axes.hpp"

namespace benchjit::engine {

namespace {

// No cache holds a longer row, so nothing is gained.
constexpr std::int64_t max_row_length = std::int64_t{1} << 22;
// A piece is unrolled whole.
constexpr std::int64_t max_piece = 256;

bool fills_vectors(const RowGeometry& geometry, int lanes) {
  if (geometry.is_consecutive()) return true;
  if (geometry.piece == 1) return geometry.neighbours >= lanes / 2;
  return geometry.piece >= lanes / 2 && geometry.piece <= max_piece;
}

bool suits(const Dims& rows, const RowGeometry& geometry, const RowWork& work, int lanes) {
  // One pass has nothing to keep in the cache, and is fastest in the order of memory.
  if (work.passes == 1 && !geometry.is_consecutive() && !work.has_column_totals) return false;
  // A total of a column takes a vector of neighbouring columns, and no rows that are padding.
  if (work.has_column_totals && (!geometry.is_consecutive() || geometry.rows() != product(rows))) return false;
  return fills_vectors(geometry, lanes);
}

}  // namespace

std::optional<Batching> choose_batching(const TensorDesc& own, const Dims& rows, const RowWork& work, int lanes,
                                        const Machine& machine) {
  TensorDesc walked = own;
  std::optional<RowGeometry> geometry = row_geometry(walked, rows);
  if (!geometry || !suits(rows, *geometry, work, lanes)) {
    if (work.passes == 1 && !work.has_column_totals) return std::nullopt;
    walked.layout = with_consecutive_rows(own, rows);
    geometry = row_geometry(walked, rows);
  }
  if (!geometry || geometry->length > max_row_length) return std::nullopt;

  // Each pass costs about as much as moving an f32 in and out.
  const int shares = shares_for(elements_of(walked) * 8 * work.passes, machine.threads);
  // Each pass over a short row pays for its empty lanes and its own totals, and each tensor would pay for transposing.
  constexpr std::int64_t turning_length = 16;
  const bool turns = geometry->is_consecutive() &&
                     geometry->length * work.dense_operands < turning_length * work.passes &&
                     geometry->rows() >= lanes && !work.has_column_totals && work.dense_operands <= 4;
  Batching batching{walked, rows, *geometry, Rowwise::Lanes::across, turns, 0, shares};
  if (turns || geometry->piece == 1) {
    batching.rows = std::int64_t{lanes} * (work.most_row_totals > 1 ? 2 : 4);
  } else {
    // A batch's rows share the work on their totals, one to a lane, and stay in the first cache between passes.
    // From memory, smaller batches mix reading and writing better.
    const std::int64_t eighths = std::cmp_greater(elements_of(walked) * work.bytes, machine.caches.last()) ? 3 : 6;
    const auto room = static_cast<std::int64_t>(std::max<std::size_t>(machine.caches.l1, 32 << 10)) * eighths / 8;
    const std::int64_t fitting = work.passes == 1 ? lanes : room / (geometry->length * work.bytes);
    const std::int64_t for_each_share = geometry->rows() / (shares == 1 ? 1 : 4 * shares);
    batching.lanes = Rowwise::Lanes::along;
    batching.rows = std::clamp<std::int64_t>(std::min(fitting, for_each_share), 1, lanes);
  }
  // Taken one at a time, steps can share even a single row among the threads.
  const std::int64_t batches = divide_up(geometry->neighbours, batching.rows) * geometry->groups.count;
  if (batches < shares) return std::nullopt;
  return batching;
}

}  // namespace benchjit::engine
