// The half of Product that runs once: it generates the tiles and tasks, and lays out their memory.
#include "matmul/product.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/plan/axes.hpp"
#include "matmul/thresholds.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

// Cuts `whole` into parts of size `part`, and calls `visit(is_short, size)` once for the full size and once for the
// remainder, if they occur. A whole of 0 counts as one short part.
template <class Visit>
void for_each_size(std::int64_t whole, std::int64_t part, const Visit& visit) {
  if (whole >= part) visit(false, part);
  if (whole % part != 0 || whole == 0) visit(true, whole % part);
}

// The elements from one row of a block's sums to the next. Long rows get a line more, if they would share L1's sets.
std::int64_t sums_pitch(const Blocking& blocking) {
  return blocking.columns + (engine::sets_reached(4 * blocking.columns) <= 2 ? engine::cache_line / 4 : 0);
}

std::optional<std::int64_t> consecutive_row_bytes(const Placed& dst) {
  if (!is_consecutive_along(dst.tensor, column_dim(dst.tensor))) return std::nullopt;
  return Grid(dst).row_stride();
}

}  // namespace

Product::Product(const MatmulDesc& desc, const Method& method, const Sources& sources, const Weights& weights,
                 const Finishing& finishing, const engine::Machine& machine, Staging& staging)
    : method_(method),
      batch_dims_(desc.dst.dims.begin(), desc.dst.dims.end() - 2),
      sizes_{engine::product(batch_dims_),
             rows_of(desc.dst),
             columns_of(desc.dst),
             columns_of(desc.src),
             consecutive_row_bytes(finishing.dst()),
             sources.feed,
             Grid(weights.cells).row_stride()},
      cell_depth_(weights.cell_depth),
      sources_(Grid(sources.rows)),
      source_scales_(sources.scales),
      source_sums_(sources.sums),
      weights_(weights.cells),
      scales_(weights.scales),
      zero_points_(weights.zero_points),
      dst_(finishing.dst()),
      needs_finishing_(finishing.is_needed()) {
  if (finishing.needs_column_sums()) {
    const auto bytes = static_cast<std::size_t>(bytes_of(method.staged_source()));
    // It is never empty, even if K is 0, since that would mean that no sums are needed.
    ones_.resize(static_cast<std::size_t>(sizes_.depth + 1) * bytes);
    for (std::size_t k = 0; std::cmp_less(k, sizes_.depth); ++k)
      ones_[k * bytes] = method.flipped == Arg::src ? 1 ^ 0x80 : 1;
  }
  generate(finishing, machine);
  lay_out_slab();
  generate_tasks(sources, weights, finishing, machine.isa);
  const std::int64_t gap = slab_gap();
  slab_bytes_ += gap;
  slabs_ = staging.room(slab_bytes_ * blocking_.shares - gap);
}

// How many registers a conversion needs is known only by generating it. So if they run out, this tries again without an
// epilogue, and then with one register fewer for the tile. choose_blocking throws when none are left.
void Product::generate(const Finishing& finishing, engine::Machine machine) {
  const std::int64_t widest_column = std::max({method_.feed == Feed::panels_by_block ? 0 : weights_.column_stride(),
                                               scales_.grid.column_stride(), zero_points_.grid.column_stride()});
  const Reach reach{std::max(copies_source() ? 0 : sources_.row_stride(), needs_finishing_ ? 0 : dst_.row_stride()),
                    widest_column * (method_.lanes == Lanes::depth ? 1 : method_.vector_lanes)};
  for (; !code_; ++machine.withheld_registers) {
    blocking_ = choose_blocking(method_, sizes_, reach, machine);
    // An epilogue needs the place of the columns' sums, and the rest of the slab depends on whether there is one.
    slab_bytes_ = 0;
    if (!ones_.empty()) column_sums_ = allocate(in_slab, slab_bytes_, 4 * std::min(blocking_.columns, sizes_.columns));
    epilogue_ = epilogue_for(finishing);
    try_generating_tiles(machine.isa);
    if (code_ || !epilogue_) continue;
    epilogue_.reset();
    try_generating_tiles(machine.isa);
  }
}

std::optional<Epilogue> Product::epilogue_for(const Finishing& finishing) const {
  const bool sums_stay_in_registers = sizes_.depth <= std::min(blocking_.depth, method_.chain_depth());
  // With lanes along K, a tile has only a few columns, and a pass over the block has fuller vectors.
  const bool is_tiny = sizes_.columns <= blocking_.tile_columns && sizes_.rows <= max_tile_rows;
  const bool has_full_vectors = method_.lanes == Lanes::columns || is_tiny;
  if (!needs_finishing_ || !sums_stay_in_registers || !has_full_vectors ||
      finishing.post_op_count() > max_post_ops_in_tile)
    return std::nullopt;
  return Epilogue::of(finishing_errand(finishing, blocking_.rows, blocking_.columns));
}

TensorDesc Product::source_block() const {
  return in_aligned_rows({std::min(blocking_.rows, sizes_.rows), std::min(blocking_.depth, sizes_.depth)},
                         method_.staged_source());
}

void Product::lay_out_slab() {
  const auto room = [&](std::int64_t bytes) { return allocate(in_slab, slab_bytes_, bytes); };
  const std::int64_t most_columns = std::min(blocking_.columns, sizes_.columns);
  if (method_.feed == Feed::panels_by_block) {
    const TensorDesc panels = panels_for({blocking_.depth / cell_depth_, most_columns}, method_);
    panels_ = room(static_cast<std::int64_t>(size_in_bytes(panels)));
  }
  if (copies_source()) copied_source_ = room(static_cast<std::int64_t>(size_in_bytes(source_block())));
  if (blocking_.keeps_weights)
    kept_ = room(4 * blocking_.depth / factors_in_lane(method_.dot) * blocking_.tile_columns);
  if (finishes_by_block()) sums_ = room(4 * std::min(blocking_.rows, sizes_.rows) * sums_pitch(blocking_));
}

// Tiles go down a block's sums with a long stride, and a prefetcher that follows it runs far past their end.
std::int64_t Product::slab_gap() const {
  if (slab_bytes_ == 0) return 0;
  const std::int64_t row_bytes = finishes_by_block() ? 4 * sums_pitch(blocking_) : 0;
  return std::clamp(prefetched_strides * row_bytes, engine::slab_gap_bytes, max_slab_gap_bytes);
}

FinishingErrand Product::finishing_errand(const Finishing& finishing, std::int64_t rows, std::int64_t columns) const {
  const TensorDesc sums = row_major({std::min(blocking_.rows, sizes_.rows), sums_pitch(blocking_)}, method_.sums());
  return finishing.errand({block_of(sums, rows, std::min(columns, sizes_.columns)), sums_}, column_sums_);
}

// Leaves `code_` empty if the registers run out.
void Product::try_generating_tiles(Isa isa) {
  std::vector<Tile> tiles;
  const auto add = [&](Tile tile, const std::optional<Epilogue>& epilogue) {
    tile.epilogue = epilogue ? &*epilogue : nullptr;
    tiles.push_back(tile);
    return std::ssize(tiles) - 1;
  };
  const Keeping first = blocking_.keeps_weights ? Keeping::writes : Keeping::none;
  const Keeping later = blocking_.keeps_weights ? Keeping::reads : Keeping::none;
  for_each_size(sizes_.depth, blocking_.depth, [&](bool is_shallow, std::int64_t depth) {
    forms_[is_shallow] = tile_of(1, 1, depth, Keeping::none);
    for_each_size(sizes_.columns, blocking_.tile_columns, [&](bool is_narrow, std::int64_t columns) {
      TileColumn& places = tile_columns_[is_shallow][is_narrow];
      if (!ones_.empty()) places.summing = add(tile_of(1, columns, depth, first), std::nullopt);
      for_each_size(sizes_.rows, blocking_.tile_rows, [&](bool is_low, std::int64_t rows) {
        places.first[is_low] = places.later[is_low] = add(tile_of(rows, columns, depth, later), epilogue_);
        const bool is_ever_first = ones_.empty() && (!is_low || sizes_.rows % blocking_.rows == rows);
        if (blocking_.keeps_weights && is_ever_first)
          places.first[is_low] = add(tile_of(rows, columns, depth, first), epilogue_);
      });
    });
  });
  try {
    code_.emplace(generate_tiles(method_, isa, tiles));
  } catch (const emit::OutOfRegisters&) {
    return;
  }
}

Tile Product::tile_of(std::int64_t rows, std::int64_t columns, std::int64_t depth, Keeping keeping) const {
  const std::int64_t lanes = method_.vector_lanes;
  Tile tile{.rows = static_cast<int>(rows),
            .columns = static_cast<int>(columns),
            .depth = depth,
            .keeping = keeping,
            .source_stride = copies_source() ? Grid(Placed{source_block(), {}}).row_stride() : sources_.row_stride(),
            .groups_stride = std::max(source_scales_.row_stride(), source_sums_.row_stride()),
            .vector_stride = weights_.column_stride() * lanes,
            .step_stride = method_.weight_bytes(lanes * method_.step_depth()),
            .sums_stride = needs_finishing_ ? 4 * sums_pitch(blocking_) : dst_.row_stride(),
            .scales = scales_.layout,
            .zero_points = zero_points_.layout,
            .prefetches = {}};
  if (method_.lanes == Lanes::depth) {
    tile.vector_stride = weights_.column_stride();
    tile.step_stride /= lanes;
  } else if (method_.feed == Feed::as_given) {
    tile.step_stride = weights_.row_stride() * method_.step_depth();
  } else if (method_.feed == Feed::panels_by_block) {
    tile.vector_stride = tile.step_stride * divide_up(depth, method_.step_depth());
  }
  const bool is_large = method_.weight_bytes(sizes_.depth * sizes_.columns) > small_weights_bytes;
  tile.repeats = blocking_.repeats_tiles;
  if (blocking_.prefetches_dst) {
    tile.prefetched_dst_bytes = columns * dst_.column_stride();
    tile.dst_stride = dst_.row_stride();
  }
  if (blocking_.prefetches_source) {
    tile.prefetches = {.streams = rows, .stream_stride = tile.source_stride, .takes_source = true, .is_near = true};
  } else if (is_large && method_.feed != Feed::panels_by_block && !tile.repeats) {
    tile.prefetches = prefetches_for(tile);
  }
  return tile;
}

// A tile prefetches the weights of the next column of tiles. If it is the only tile in its column, and its weights are
// in one piece, it prefetches a little way ahead in those.
Prefetches Product::prefetches_for(const Tile& tile) const {
  const std::int64_t tiles = divide_up(std::min(blocking_.rows, sizes_.rows), blocking_.tile_rows);
  const std::int64_t length = divide_up(tile.depth, method_.step_depth()) * tile.step_stride;
  if (method_.lanes == Lanes::columns && method_.feed == Feed::as_given) {
    if (tiles == 1 && !blocking_.lone_tiles_prefetch) return {};
    // Each stream takes one cache line from every row of the weights.
    const std::int64_t row_bytes = method_.weight_bytes(blocking_.tile_columns);
    const std::int64_t lines = divide_up(row_bytes, engine::cache_line);
    const auto parts = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(tiles / lines, 1, std::int64_t{unrolled_steps} * method_.step_depth()))));
    const std::int64_t streams = divide_up(lines, tiles);
    const std::int64_t lead = std::max(row_bytes, 2 * engine::cache_line);
    // If rows don't start on a cache line, a tile's last line is also the next tile's first, and is prefetched with
    // that one's. From memory it would come too late.
    const bool splits_lines = weights_.row_stride() % engine::cache_line != 0;
    return {.streams = streams,
            .stream_stride = engine::cache_line,
            .stride = std::max<std::int64_t>(weights_.row_stride(), 1),
            .parts = parts,
            .part_stride = divide_up(tile.depth, parts) * weights_.row_stride(),
            .rounds = divide_up(lines, streams),
            .lead = splits_lines && blocking_.has_weights_in_memory ? 2 * lead + engine::cache_line : lead,
            .is_near = tiles == 1 && !blocking_.has_weights_in_memory};
  }
  const std::int64_t vectors = blocking_.tile_columns / (method_.lanes == Lanes::depth ? 1 : method_.vector_lanes);
  return {
      .streams = vectors,
      .stream_stride = tile.vector_stride,
      .parts = tiles,
      .part_stride = length / tiles,
      .takes_next_column = tiles > 1,
      .lead = std::min(prefetched_bytes / vectors, vectors == 1 ? max_lead_of_one_panel : max_lead_of_several_panels),
      .is_near = tiles == 1};
}

void Product::generate_tasks(const Sources& sources, const Weights& weights, const Finishing& finishing, Isa isa) {
  std::size_t scratch_bytes = 0;
  const auto generated = [&](const Errand& errand) {
    Task task(errand, isa, engine::Team(1));
    scratch_bytes = std::max(scratch_bytes, task.program().scratch_bytes());
    return task;
  };
  if (method_.feed == Feed::panels_by_block && sizes_.depth != 0) {
    for_each_size(sizes_.depth, blocking_.depth, [&](bool is_shallow, std::int64_t depth) {
      for_each_size(sizes_.columns, blocking_.columns, [&](bool is_narrow, std::int64_t columns) {
        const TensorDesc cells = block_of(weights.cells.tensor, depth / cell_depth_, columns);
        Errand errand;
        const engine::OperandId from = errand.computation.argument(errand.bind(weights_), cells);
        add_packing_step(errand, method_, from,
                         errand.computation.argument(errand.bind(Grid(panels_)), panels_for(cells.dims, method_)));
        packers_[is_shallow][is_narrow] = generated(errand);
      });
    });
  }
  if (copies_source()) {
    for_each_size(sizes_.rows, blocking_.rows, [&](bool is_low, std::int64_t rows) {
      for_each_size(sizes_.depth, blocking_.depth, [&](bool is_shallow, std::int64_t depth) {
        Errand errand;
        const engine::OperandId from =
            errand.computation.argument(errand.bind(sources_), block_of(sources.rows.tensor, rows, depth));
        add_source_step(
            errand, method_, from,
            errand.computation.argument(errand.bind(Grid(copied_source_)), block_of(source_block(), rows, depth)));
        copiers_[is_low][is_shallow] = generated(errand);
      });
    });
  }
  if (finishes_by_block()) {
    for_each_size(sizes_.rows, blocking_.rows, [&](bool is_low, std::int64_t rows) {
      for_each_size(sizes_.columns, blocking_.columns, [&](bool is_narrow, std::int64_t columns) {
        finishers_[is_low][is_narrow] = generated(finishing_errand(finishing, rows, columns));
      });
    });
  }
  if (scratch_bytes != 0) task_scratch_ = allocate(in_slab, slab_bytes_, static_cast<std::int64_t>(scratch_bytes));
}

void Product::append_code(std::vector<const Code*>& code) const {
  code.push_back(&*code_);
  for (const auto& tasks : {packers_[0], packers_[1], copiers_[0], copiers_[1], finishers_[0], finishers_[1]}) {
    for (const std::optional<Task>& task : tasks) {
      if (task) code.push_back(task->program().code().front());
    }
  }
}

}  // namespace benchjit::matmul
