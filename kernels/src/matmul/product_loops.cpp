// The half of Product that runs in each call: the loops over blocks and tiles.
#include <algorithm>

#include "matmul/product.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {

void Product::run(const Bases& bases, const engine::Team& team, Caller* caller) const {
  team.run_shares(blocking_.shares, [&](int share) { run_share(share, bases, caller); });
}

void Product::run_share(int share, Bases bases, Caller* caller) const {
  bases[in_slab] = bases[in_scratch] + slabs_.offset + share * slab_bytes_;
  const std::int64_t across = divide_up(sizes_.columns, blocking_.columns);
  const std::int64_t down = divide_up(sizes_.rows, blocking_.rows);
  const std::int64_t blocks = sizes_.batches * down * across;
  const std::int64_t end = engine::start_of_share(blocks, share + 1, blocking_.shares);
  for (std::int64_t number = engine::start_of_share(blocks, share, blocking_.shares); number < end; ++number) {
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

// Given a tile's source, this returns the next tile's: the rows below or, after the last rows, the next part of K.
const std::byte* Product::source_after(const Block& block, std::int64_t start, std::int64_t row,
                                       const std::byte* source) const {
  if (row + blocking_.tile_rows < block.rows) return source + blocking_.tile_rows * sources_.row_stride();
  if (start + blocking_.depth >= sizes_.depth) return source;
  return source - row * sources_.row_stride() + blocking_.depth * sources_.column_stride();
}

// The top of dst's next column of tiles. For the last column, it is that column's own.
const std::byte* Product::dst_after(const Block& block, std::int64_t column, const Bases& bases) const {
  const std::int64_t own = block.column + column;
  const std::int64_t next = own + blocking_.tile_columns;
  return dst_.at(bases, block.batch, block.row, next < sizes_.columns ? next : own);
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
  const std::byte* sources = sources_.at(bases, block.batch, block.row, start);
  if (const std::optional<Task>& copier = copiers_[block.rows < blocking_.rows][is_shallow]) {
    copier->run(bases, bases[in_slab] + task_scratch_.offset, caller, block.batch, block.row, start);
    sources = bases[in_slab] + copied_source_.offset;
  }
  const std::byte* const source_scales = source_scales_.at(bases, block.batch, block.row, group);
  const std::byte* const source_sums = source_sums_.at(bases, block.batch, block.row, group);
  std::byte* const sums =
      needs_finishing_ ? bases[in_slab] + sums_.offset : dst_.at(bases, block.batch, block.row, block.column);

  const std::int64_t whole_tiles = blocking_.repeats_tiles ? block.rows / blocking_.tile_rows : 0;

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
    const std::byte* const next_dst = blocking_.prefetches_dst ? dst_after(block, column, bases) : nullptr;
    if (!ones_.empty()) {
      call.tile = places.summing;
      call.count = 1;
      call.source = reinterpret_cast<const std::byte*>(ones_.data()) + start * bytes_of(method_.staged_source());
      call.sums = bases[in_slab] + column_sums_.offset + 4 * column;
      call.upcoming = call.weights;
      call.next_dst = next_dst;
      run_tile();
    }
    for (std::int64_t tile = 0, count = 1; tile * blocking_.tile_rows < block.rows; tile += count) {
      const std::int64_t row = tile * blocking_.tile_rows;
      const bool is_low = block.rows - row < blocking_.tile_rows;
      call.tile = (tile == 0 ? places.first : places.later)[is_low];
      call.count = count = blocking_.repeats_tiles && !is_low && call.tile == places.later[0] ? whole_tiles - tile : 1;
      call.epilogue.row = row;
      if (next_dst != nullptr) call.next_dst = next_dst + row * dst_.row_stride();
      call.source = sources + row * form.source_stride;
      call.source_scales = source_scales + row * form.groups_stride;
      call.source_sums = source_sums + row * form.groups_stride;
      call.sums = sums + row * form.sums_stride + 4 * column;
      call.upcoming = form.prefetches.takes_source ? source_after(block, start, row, call.source)
                                                   : upcoming + form.prefetches.start_for(tile);
      run_tile();
    }
  }
}

}  // namespace benchjit::matmul
