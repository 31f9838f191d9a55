// The loops around the tiles. Threads share out the blocks of dst, and each block is computed in pieces along K.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "matmul/blocking.hpp"
#include "matmul/finishing.hpp"
#include "matmul/weights.hpp"

namespace benchjit::matmul {

class Product {
 public:
  // Each thread gets its own slab of memory, which is reserved in `staging`'s scratch.
  Product(const MatmulDesc& desc, const Method& method, const Sources& sources, const Weights& weights,
          const Finishing& finishing, const engine::Machine& machine, Staging& staging);

  void run(const Bases& bases, const engine::Team& team, Caller* caller) const;
  void append_code(std::vector<const Code*>& code) const;

  int shares() const { return blocking_.shares; }
  std::int64_t effort() const { return effort_of(method_, sizes_); }

 private:
  struct Block {
    BatchIndex batch;
    std::int64_t row;
    std::int64_t column;
    std::int64_t rows;
    std::int64_t columns;
  };

  // Tiles and blocks have two sizes in each dimension: index 0 is the full size, and 1 the shorter one at the end.
  template <class T>
  using BySize = std::array<T, 2>;

  // The tiles of one column use the same weights. These are their numbers for TileCall::tile: for the first row of
  // tiles, which may keep the weights, and for the later ones.
  struct TileColumn {
    BySize<std::int64_t> first;
    BySize<std::int64_t> later;
    std::int64_t summing;  // The tile that multiplies `ones_`. It runs before the others.
  };

  void generate(const Finishing& finishing, engine::Machine machine);
  std::optional<Epilogue> epilogue_for(const Finishing& finishing) const;
  void try_generating_tiles(Isa isa);
  // If so, the tiles leave a block's sums in the slab, and a finisher takes them from there.
  bool finishes_by_block() const { return needs_finishing_ && !epilogue_; }
  bool copies_source() const { return sizes_.source_feed != SourceFeed::whole; }
  TensorDesc source_block() const;
  void lay_out_slab();
  std::int64_t slab_gap() const;
  FinishingErrand finishing_errand(const Finishing& finishing, std::int64_t rows, std::int64_t columns) const;
  void generate_tasks(const Sources& sources, const Weights& weights, const Finishing& finishing, Isa isa);
  Tile tile_of(std::int64_t rows, std::int64_t columns, std::int64_t depth, Keeping keeping) const;
  Prefetches prefetches_for(const Tile& tile) const;

  void run_share(int share, Bases bases, Caller* caller) const;
  const std::byte* weights_after(const Block& block, std::int64_t start, std::int64_t column, const Bases& bases) const;
  const std::byte* source_after(const Block& block, std::int64_t start, std::int64_t row,
                                const std::byte* source) const;
  const std::byte* dst_after(const Block& block, std::int64_t column, const Bases& bases) const;
  void add_depth(const Block& block, std::int64_t start, const Bases& bases, Caller* caller) const;

  Method method_;
  Dims batch_dims_;
  Sizes sizes_;
  Blocking blocking_;
  std::int64_t cell_depth_;
  Grid sources_;
  Grid source_scales_;
  Grid source_sums_;
  Grid weights_;
  PackedValues scales_;
  PackedValues zero_points_;
  Grid dst_;
  bool needs_finishing_;
  std::optional<Epilogue> epilogue_;  // If there is one, it does the finishing, and `finishers_` are empty.

  std::optional<Code> code_;
  BySize<Tile> forms_{};                           // By depth: a sample tile, for the strides that all share.
  BySize<BySize<TileColumn>> tile_columns_{};      // By depth and columns.
  BySize<BySize<std::optional<Task>>> packers_;    // By depth and columns.
  BySize<BySize<std::optional<Task>>> copiers_;    // Of the source. By rows and depth.
  BySize<BySize<std::optional<Task>>> finishers_;  // By rows and columns.
  std::vector<std::uint8_t> ones_;  // A source row that the tiles see as ones. It sums the weights' columns.

  Place slabs_;
  std::int64_t slab_bytes_ = 0;
  Place column_sums_;
  Place sums_;
  Place panels_;
  Place copied_source_;
  Place kept_;
  Place task_scratch_;
};

}  // namespace benchjit::matmul
