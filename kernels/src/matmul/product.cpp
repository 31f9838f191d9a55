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

}  // namespace

Product::Product(const MatmulDesc& desc, const Method& method, const Sources& sources, const Weights& weights,
                 const Finishing& finishing, const engine::Machine& machine, Staging& staging)
    : method_(method),
      batch_dims_(desc.dst.dims.begin(), desc.dst.dims.end() - 2),
      sizes_{engine::product(batch_dims_), rows_of(desc.dst), columns_of(desc.dst), columns_of(desc.src),
             is_consecutive_along(finishing.dst().tensor, column_dim(desc.dst))},
      cell_depth_(weights.cell_depth),
      sources_(sources.rows),
      source_scales_(sources.scales),
      source_sums_(sources.sums),
      weights_(weights.cells),
      scales_(weights.scales),
      zero_points_(weights.zero_points),
      dst_(finishing.dst()),
      needs_finishing_(finishing.is_needed()) {
  if (finishing.needs_column_sums()) {
    const std::size_t bytes = method.dot == emit::Dot::words ? 2 : 1;
    // It is never empty, even if K is 0, since that would mean that no sums are needed.
    ones_.resize(static_cast<std::size_t>(sizes_.depth + 1) * bytes);
    for (std::size_t k = 0; std::cmp_less(k, sizes_.depth); ++k)
      ones_[k * bytes] = method.flipped == Arg::src ? 1 ^ 0x80 : 1;
  }
  generate(finishing, machine);
  lay_out_slab();
  generate_tasks(weights, finishing, machine.isa);
  const std::int64_t gap = slab_gap();
  slab_bytes_ += gap;
  slabs_ = staging.room(slab_bytes_ * blocking_.shares - gap);
}

// How many registers a conversion needs is known only by generating it. So if they run out, this tries again without an
// epilogue, and then with one register fewer for the tile. choose_blocking throws when none are left.
void Product::generate(const Finishing& finishing, engine::Machine machine) {
  const std::int64_t widest_column = std::max({method_.feed == Feed::panels_by_block ? 0 : weights_.column_stride(),
                                               scales_.grid.column_stride(), zero_points_.grid.column_stride()});
  const Reach reach{std::max(sources_.row_stride(), needs_finishing_ ? 0 : dst_.row_stride()),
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
  const bool has_full_vectors = method_.lanes == Lanes::columns || sizes_.columns <= blocking_.tile_columns;
  if (!needs_finishing_ || !sums_stay_in_registers || !has_full_vectors ||
      finishing.post_op_count() > max_post_ops_in_tile)
    return std::nullopt;
  return Epilogue::of(finishing_errand(finishing, blocking_.rows, blocking_.columns));
}

void Product::lay_out_slab() {
  const auto room = [&](std::int64_t bytes) { return allocate(in_slab, slab_bytes_, bytes); };
  const std::int64_t most_columns = std::min(blocking_.columns, sizes_.columns);
  if (method_.feed == Feed::panels_by_block) {
    const TensorDesc panels = panels_for({blocking_.depth / cell_depth_, most_columns}, method_);
    panels_ = room(static_cast<std::int64_t>(size_in_bytes(panels)));
  }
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
            .source_stride = sources_.row_stride(),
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
  if (is_large && method_.feed != Feed::panels_by_block) tile.prefetches = prefetches_for(tile);
  return tile;
}

// A tile prefetches the weights of the next column of tiles. If it is the only tile in its column, it prefetches a
// little way ahead in its own weights.
Prefetches Product::prefetches_for(const Tile& tile) const {
  const std::int64_t tiles = divide_up(std::min(blocking_.rows, sizes_.rows), blocking_.tile_rows);
  const std::int64_t length = divide_up(tile.depth, method_.step_depth()) * tile.step_stride;
  if (method_.lanes == Lanes::columns && method_.feed == Feed::as_given) {
    // A lone tile reads so few rows that the CPU's prefetcher does better by itself. Otherwise, each stream takes one
    // cache line from every row of the weights.
    if (tiles == 1) return {};
    const std::int64_t row_bytes = method_.weight_bytes(blocking_.tile_columns);
    const std::int64_t lines = divide_up(row_bytes, engine::cache_line);
    const auto parts = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(tiles / lines, 1, std::int64_t{unrolled_steps} * method_.step_depth()))));
    const std::int64_t streams = divide_up(lines, tiles);
    return {.streams = streams,
            .stream_stride = engine::cache_line,
            .stride = std::max<std::int64_t>(weights_.row_stride(), 1),
            .parts = parts,
            .part_stride = divide_up(tile.depth, parts) * weights_.row_stride(),
            .rounds = divide_up(lines, streams),
            .lead = std::max(row_bytes, 2 * engine::cache_line)};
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

void Product::generate_tasks(const Weights& weights, const Finishing& finishing, Isa isa) {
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
  for (const auto& tasks : {packers_[0], packers_[1], finishers_[0], finishers_[1]}) {
    for (const std::optional<Task>& task : tasks) {
      if (task) code.push_back(task->program().code().front());
    }
  }
}

void Product::run(const Bases& bases, const engine::Team& team, Caller* caller) const {
  team.run_shares(blocking_.shares, [&](int share) { run_share(share, bases, caller); });
}

void Product::run_share(int share, Bases bases, Caller* caller) const {
  bases[in_slab] = bases[in_scratch] + slabs_.offset + share * slab_bytes_;
  const std::int64_t across = divide_up(sizes_.columns, blocking_.columns);
  const std::int64_t down = divide_up(sizes_.rows, blocking_.rows);
  const std::int64_t blocks = sizes_.batches * down * across;
  for (std::int64_t number = blocks * share / blocking_.shares; number < blocks * (share + 1) / blocking_.shares;
       ++number) {
    Block block{{}, number / across % down * blocking_.rows, number % across * blocking_.columns, 0, 0};
    block.rows = std::min(blocking_.rows, sizes_.rows - block.row);
    block.columns = std::min(blocking_.columns, sizes_.columns - block.column);
    std::int64_t batch = number / across / down;
    for (std::size_t dim = batch_dims_.size(); dim-- > 0; batch /= batch_dims_[dim])
      block.batch[dim] = batch % batch_dims_[dim];

    for (std::int64_t start = 0; start == 0 || start < sizes_.depth; start += blocking_.depth)
      add_depth(block, start, bases, caller);
    if (const std::optional<Task>& finisher =
            finishers_[block.rows < blocking_.rows][block.columns < blocking_.columns]) {
      finisher->run(bases, bases[in_slab] + task_scratch_.offset, caller, block.batch, block.row, block.column);
    }
  }
}

// The weights of the column of tiles that runs after this one. It never reaches past the last column, because a
// prefetch from an unmapped page is slow.
const std::byte* Product::weights_after(const Block& block, std::int64_t start, std::int64_t column,
                                        const Bases& bases) const {
  column += blocking_.tile_columns;
  if (column >= block.columns) {
    start = start + blocking_.depth < sizes_.depth ? start + blocking_.depth : 0;
    if (start != 0) column = 0;
  }
  const std::int64_t unit = method_.lanes == Lanes::depth ? 1 : method_.vector_lanes;
  const std::int64_t last = std::max<std::int64_t>(next_multiple(sizes_.columns, unit) - blocking_.tile_columns, 0);
  return weights_.at(bases, block.batch, start / cell_depth_, std::min(block.column + column, last));
}

void Product::add_depth(const Block& block, std::int64_t start, const Bases& bases, Caller* caller) const {
  const std::int64_t depth = std::min(blocking_.depth, sizes_.depth - start);
  const bool is_shallow = depth < blocking_.depth;
  const std::int64_t group = method_.group != 0 ? start / method_.group : 0;
  const Tile& form = forms_[is_shallow];
  const std::int64_t column_stride =
      method_.lanes == Lanes::depth ? form.vector_stride : form.vector_stride / method_.vector_lanes;
  const std::byte* weights = weights_.at(bases, block.batch, start / cell_depth_, block.column);
  if (const std::optional<Task>& packer = packers_[is_shallow][block.columns < blocking_.columns]) {
    packer->run(bases, bases[in_slab] + task_scratch_.offset, caller, block.batch, start / cell_depth_, block.column);
    weights = bases[in_slab] + panels_.offset;
  }
  const std::byte* const sources = sources_.at(bases, block.batch, block.row, start);
  const std::byte* const source_scales = source_scales_.at(bases, block.batch, block.row, group);
  const std::byte* const source_sums = source_sums_.at(bases, block.batch, block.row, group);
  std::byte* const sums =
      needs_finishing_ ? bases[in_slab] + sums_.offset : dst_.at(bases, block.batch, block.row, block.column);

  TileCall call;  // Not cleared, since it is large.
  if (epilogue_) epilogue_->aim(call.epilogue, bases, block.batch, block.row, block.column);
  call.adds = start;
  call.kept = bases[in_slab] + kept_.offset;
  const auto run_tile = [&, entry = code_->entry()] { caller != nullptr ? caller->call(entry, &call) : entry(&call); };
  for (std::int64_t column = 0; column < block.columns; column += blocking_.tile_columns) {
    const TileColumn& places = tile_columns_[is_shallow][block.columns - column < blocking_.tile_columns];
    call.weights = weights + column * column_stride;
    call.scales = scales_.grid.at(bases, block.batch, group, block.column + column);
    call.zero_points = zero_points_.grid.at(bases, block.batch, group, block.column + column);
    call.epilogue.column = column;
    const std::byte* const upcoming = form.prefetches.takes_next_column ? weights_after(block, start, column, bases)
                                                                        : call.weights + form.prefetches.lead;
    if (!ones_.empty()) {
      call.tile = places.summing;
      call.source = reinterpret_cast<const std::byte*>(ones_.data()) + start * sources_.column_stride();
      call.sums = bases[in_slab] + column_sums_.offset + 4 * column;
      call.upcoming = call.weights;
      run_tile();
    }
    for (std::int64_t tile = 0, row = 0; row < block.rows; ++tile, row += blocking_.tile_rows) {
      call.tile = (row == 0 ? places.first : places.later)[block.rows - row < blocking_.tile_rows];
      call.epilogue.row = row;
      call.source = sources + row * form.source_stride;
      call.source_scales = source_scales + row * form.groups_stride;
      call.source_sums = source_sums + row * form.groups_stride;
      call.sums = sums + row * form.sums_stride + 4 * column;
      call.upcoming = upcoming + form.prefetches.start_for(tile);
      run_tile();
    }
  }
}

}  // namespace benchjit::matmul
