#include "matmul/tile.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "engine/core/walker.hpp"
#include "matmul/thresholds.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;
using Vectors = std::vector<Vec>;
using Sums = std::vector<Vectors>;  // By row. Further sets of rows may follow the first.

// How many constants deserve a register: the mask for nibbles or for flipping, and the permutation for interleaving.
int frequent_constants(const Method& method) {
  return int{method.has_nibbles() || method.flipped} + int{method.interleaves() || method.rounds_weights};
}

// A tile with few sums has several sets of them, which take the dots in turn.
int sets_of_sums(const Method& method, int rows, int vectors) {
  return method.scales_sums ? 1 : std::clamp(min_tile_sums / (rows * vectors), 1, unrolled_steps);
}

// A tile usually holds a step's weights in registers, and loads the source a row at a time. With very few rows, the
// other way round leaves room for more vectors, so that a tile reads longer pieces of the weights' rows.
bool holds_source(const Method& method, int rows) {
  return rows <= max_rows_to_hold_source && method.feed == Feed::as_given && method.lanes == Lanes::columns &&
         method.dot == Dot::floats;
}

class TileEmitter {
 public:
  TileEmitter(Generator& generator, const Method& method, const Tile& tile, const Gpr& call)
      : g_(generator),
        method_(method),
        tile_(tile),
        call_(call),
        shape_(generator.widest(sum_type(method.dot))),
        vectors_(method.lanes == Lanes::depth ? tile.columns
                                              : static_cast<int>(divide_up(tile.columns, shape_.lanes()))) {}

  // Stores the sums, in chains that are short enough to stay accurate.
  void emit() {
    const std::int64_t chain = method_.chain_depth();
    engine::repeat(g_, tile_.depth / chain, [&](const Gpr*) { store_sums(sums_over(chain)); });
    if (tile_.depth % chain != 0 || tile_.depth == 0) store_sums(sums_over(tile_.depth % chain));
  }

  Sums sums_over(std::int64_t depth) {
    Sums totals = sums_of_type(method_.sums(), sets_of_sums(method_, tile_.rows, vectors_));
    for (const Vectors& row : totals) std::ranges::for_each(row, clear);
    const bool has_groups = method_.scales_sums || (method_.group != 0 && !reads_kept());
    const std::int64_t group = has_groups ? method_.group : depth;
    g_.constants().hoisting(frequent_constants(method_), [&] {
      engine::repeat(g_, depth == 0 ? 0 : depth / group, [&](const Gpr*) {
        method_.scales_sums ? add_scaled_group(totals) : add_group(totals, group);
        g_.advance(scales_, tile_.scales.group_stride);
        g_.advance(zero_points_, tile_.zero_points.group_stride);
      });
    });
    return added_up(std::move(totals));
  }

 private:
  Gpr loaded(std::size_t member) {
    Gpr pointer = g_.gpr();
    g_.mov(pointer, g_.ptr[call_ + member]);
    return pointer;
  }

  static Xbyak::RegExp at(const Gpr& pointer, std::int64_t bytes) { return pointer + static_cast<std::size_t>(bytes); }

  // Adds the later sets of sums to the first. Lanes that run along K are added up too.
  Sums added_up(Sums sums) const {
    const auto rows = static_cast<std::size_t>(tile_.rows);
    for (; sums.size() > rows; sums.pop_back()) {
      for (std::size_t vector = 0; const Vec& sum : sums[(sums.size() - 1) % rows])
        add(sum, sum, sums.back()[vector++]);
    }
    if (method_.lanes == Lanes::columns) return sums;
    if (joins_rows()) {
      for (std::size_t row = 1; row < rows; ++row) std::ranges::move(sums[row], std::back_inserter(sums.front()));
      sums.resize(1);
    }
    for (Vectors& row : sums) row = with_lanes_added(std::move(row));
    return sums;
  }

  // Each vector becomes one lane.
  Vectors with_lanes_added(Vectors sums) const {
    const auto lanes = static_cast<std::size_t>(shape_.lanes());
    Vectors added;
    for (std::size_t first = 0; first < sums.size(); first += lanes) {
      added.push_back(reduce_each(Binary::add, shape_, static_cast<int>(std::min(lanes, sums.size() - first)),
                                  [&](int index) { return std::move(sums[first + static_cast<std::size_t>(index)]); }));
    }
    return added;
  }

  // Rows of sums that follow one another in memory are added up and stored as one, which takes fewer shuffles.
  bool joins_rows() const {
    return method_.lanes == Lanes::depth && tile_.epilogue == nullptr && tile_.sums_stride == 4L * tile_.columns;
  }

  Sums sums_of_type(DataType type, int sets = 1) {
    Sums sums(static_cast<std::size_t>(sets) * static_cast<std::size_t>(tile_.rows));
    for (Vectors& row : sums) row = for_each_vector([&](int) { return g_.vec({type, shape_.bytes}); });
    return sums;
  }

  template <class Make>
  Vectors for_each_vector(const Make& make) {
    Vectors vectors;
    for (int vector = 0; vector < vectors_; ++vector) vectors.push_back(make(vector));
    return vectors;
  }

  Vectors load_group_values(DataType type, const GroupValues& values, const Gpr& pointer) {
    return for_each_vector([&](int vector) {
      return load_as(g_, {type, shape_.bytes}, values.type, at(pointer, vector * values.panel_stride), shape_.lanes());
    });
  }

  Vectors load_zero_points(DataType type) {
    if (!method_.applies_zero_points) return {};
    Vectors zero_points = load_group_values(type, tile_.zero_points, zero_points_);
    for (const Vec& each : zero_points) {
      if (method_.excess != 0) g_.constants().without_hoisting([&] { add(each, each, splat(each, method_.excess)); });
    }
    return zero_points;
  }

  Vectors load_scales() {
    return method_.applies_scales ? load_group_values(DataType::f32, tile_.scales, scales_) : Vectors();
  }

  // For floats, factor() applies the group's zero points and scales to the weights as they are loaded.
  void add_group(const Sums& totals, std::int64_t depth) {
    if (reads_kept()) return add_products(totals, depth);
    group_zero_points_ = load_zero_points(DataType::f32);
    group_scales_ = load_scales();
    add_products(totals, depth);
    group_zero_points_.clear();
    group_scales_.clear();
  }

  // total += (the dot of integers - zero point * the sum of the sources) * both scales.
  void add_scaled_group(const Sums& totals) {
    const Sums dots = sums_of_type(DataType::s32);
    const bool has_room_for_correction = method_.dot != Dot::small_bytes;
    if (method_.corrects_groups() && has_room_for_correction) {
      for_each_correction(dots, [](const Vec& dot, const Vec& correction) { copy(dot, correction); });
    } else {
      for (const Vectors& row : dots) std::ranges::for_each(row, clear);
    }
    add_products(dots, method_.group);
    if (!has_room_for_correction) {
      for (const Vectors& row : dots) std::ranges::for_each(row, join_small_sums);
      if (method_.corrects_groups())
        for_each_correction(dots, [](const Vec& dot, const Vec& correction) { add(dot, dot, correction); });
    }
    const Vectors scales = load_scales();
    for (std::size_t row = 0; row < dots.size(); ++row) {
      std::optional<Vec> source_scale;
      if (method_.has_source_scales) source_scale = broadcast_for_row(DataType::f32, source_scales_, row);
      for (std::size_t vector = 0; vector < dots[row].size(); ++vector) {
        const Vec dot = dots[row][vector].as(DataType::f32);
        const Vec& total = totals[row][vector];
        to_float(dot, dot);
        if (!scales.empty()) mul(dot, dot, scales[vector]);
        source_scale ? mul_add(total, dot, *source_scale, total) : add(total, total, dot);
      }
    }
    g_.advance(source_scales_, 4);
    g_.advance(source_sums_, 4);
  }

  Vec broadcast_for_row(DataType type, const Gpr& pointer, std::size_t row) {
    return load_broadcast(g_, {type, shape_.bytes}, at(pointer, static_cast<std::int64_t>(row) * tile_.groups_stride));
  }

  template <class Use>
  void for_each_correction(const Sums& dots, const Use& use) {
    const Vectors zero_points = load_zero_points(DataType::s32);
    for (std::size_t row = 0; row < dots.size(); ++row) {
      const Vec sum = broadcast_for_row(DataType::s32, source_sums_, row);
      for (std::size_t vector = 0; vector < dots[row].size(); ++vector)
        use(dots[row][vector], zero_points.empty() ? sum : mul(sum, zero_points[vector]));
    }
  }

  bool reads_kept() const { return tile_.keeping == Keeping::reads; }
  int dots_in_step() const { return method_.has_nibbles() ? 8 / factors_in_lane(method_.dot) : 1; }
  int source_step_bytes() const {
    if (method_.lanes == Lanes::columns) return 4 * dots_in_step();
    return method_.dot == Dot::floats ? shape_.lanes() * bytes_of(method_.source) : shape_.bytes;
  }

  void add_products(const Sums& sums, std::int64_t depth) {
    const auto last_depth = static_cast<int>(depth % method_.step_depth());
    const std::int64_t steps = depth / method_.step_depth();
    const int unrolled = dots_in_step() > 2 ? 1 : unrolled_steps;
    engine::repeat(g_, steps / unrolled, [&](const Gpr*) { add_steps(sums, unrolled); });
    add_steps(sums, static_cast<int>(steps % unrolled));
    if (last_depth != 0) add_step(sums, 0, last_depth);
  }

  void add_steps(const Sums& sums, int steps) {
    const Prefetches& prefetches = tile_.prefetches;
    const std::int64_t distance =
        divide_up(steps * (prefetches.takes_source ? source_step_bytes() : tile_.step_stride), prefetches.parts);
    for (int step = 0; step < steps; ++step) {
      add_step(sums, step, method_.step_depth());
      for (std::int64_t along = step * prefetches.stride; along < distance; along += steps * prefetches.stride) {
        for (std::int64_t stream = 0; stream < prefetches.streams; ++stream) {
          const Xbyak::Address address = g_.ptr[at(upcoming_, along + stream * prefetches.stream_stride)];
          prefetches.is_near ? g_.prefetcht0(address) : g_.prefetcht1(address);
        }
      }
    }
    g_.advance(source_, std::int64_t{steps} * source_step_bytes());
    g_.advance(weights_, steps * tile_.step_stride);
    g_.advance(upcoming_, distance);
    if (tile_.keeping != Keeping::none) g_.advance(kept_, kept_offset(steps, 0, 0));
  }

  std::int64_t kept_offset(int step, int dot, int vector) const {
    return std::int64_t{(step * dots_in_step() + dot) * vectors_ + vector} * shape_.bytes;
  }

  // The weights that a step's dots share. It is empty if each dot loads its own.
  Vectors load_stored(int step, int depth) {
    if (reads_kept() || holds_source(method_, tile_.rows) || (method_.rounds_weights && !method_.has_nibbles()))
      return {};
    if (method_.interleaves()) return load_interleaved(step, depth);
    return for_each_vector([&](int vector) { return load_weights(step, vector, depth); });
  }

  void add_step(const Sums& sums, int step, int depth) {
    const Vectors stored = load_stored(step, depth);
    const auto rows = static_cast<std::size_t>(tile_.rows);
    for (int dot = 0; dot < dots_in_step(); ++dot) {
      const auto weights_of = [&](int vector) {
        const Xbyak::RegExp kept = at(kept_, kept_offset(step, dot, vector));
        if (reads_kept()) return load(g_, shape_, kept, shape_.lanes());
        const auto index = static_cast<std::size_t>(vector);
        Vec made = method_.rounds_weights
                       ? rounded_factors(stored, step, vector, dot)
                       : factor(stored.empty() ? load_weights(step, vector, depth) : stored[index], index, dot);
        if (tile_.keeping == Keeping::writes) store(kept, made.as(shape_), shape_.lanes());
        return made;
      };
      const auto source_of = [&](std::size_t row) {
        const int in_row = step * source_step_bytes() + 4 * dot;
        Vec source = load_source(at(source_, static_cast<std::int64_t>(row) * tile_.source_stride + in_row), depth);
        if (method_.flipped == Arg::src) flip(source);
        return source;
      };
      add_dots(
          std::span(sums).subspan(static_cast<std::size_t>(step * dots_in_step() + dot) * rows % sums.size(), rows),
          source_of, weights_of);
    }
  }

  // Adds the dot of each row's source and each vector of weights to their sum.
  template <class SourceOf, class WeightsOf>
  void add_dots(std::span<const Vectors> sums, const SourceOf& source_of, const WeightsOf& weights_of) {
    const bool is_source_unsigned = (method_.source == DataType::u8) != (method_.flipped == Arg::src);
    const auto add = [&](const Vec& sum, const Vec& source, const Vec& weights) {
      is_source_unsigned ? add_dot(method_.dot, sum, source, weights) : add_dot(method_.dot, sum, weights, source);
    };
    if (holds_source(method_, tile_.rows)) {
      Vectors sources;
      for (std::size_t row = 0; row < sums.size(); ++row) sources.push_back(source_of(row));
      for (std::size_t vector = 0; vector < sums.front().size(); ++vector) {
        const Vec weights = weights_of(static_cast<int>(vector));
        for (std::size_t row = 0; row < sums.size(); ++row) add(sums[row][vector], sources[row], weights);
      }
      return;
    }
    const Vectors weights = for_each_vector(weights_of);
    for (std::size_t row = 0; row < sums.size(); ++row) {
      const Vec source = source_of(row);
      for (std::size_t vector = 0; vector < weights.size(); ++vector) add(sums[row][vector], source, weights[vector]);
    }
  }

  Vec load_source(const Xbyak::RegExp& address, int depth) {
    if (method_.lanes == Lanes::depth && method_.dot == Dot::floats)
      return load_as(g_, shape_, method_.source, address, depth);
    const int bytes = depth * 4 / factors_in_lane(method_.dot);
    if (method_.lanes == Lanes::depth) return load(g_, {DataType::u8, shape_.bytes}, address, bytes);
    if (bytes >= 4) return load_broadcast(g_, shape_, address);
    Vec last = load(g_, {DataType::u8, 16}, address, bytes).as(shape_);
    broadcast(last, last);
    return last;
  }

  // `row` counts within the step, where a step's rows are loaded one by one.
  Vec load_weights(int step, int vector, int depth, int row = 0) {
    const std::int64_t along = step * tile_.step_stride + row * (tile_.step_stride / method_.step_depth());
    const Xbyak::RegExp address = at(weights_, vector * tile_.vector_stride + along);
    if (method_.has_nibbles()) return load(g_, {DataType::u32, shape_.bytes}, address, shape_.lanes());
    if (method_.feed != Feed::as_given)
      return load_factors(address, method_.loads_single_rows() ? shape_.lanes() : factors_in_vector());
    return load_factors(address, method_.lanes == Lanes::depth ? depth : columns_in(vector));
  }

  int factors_in_vector() const { return shape_.lanes() * factors_in_lane(method_.dot); }

  Vec load_factors(const Xbyak::RegExp& address, int count) {
    const VecShape stored{method_.weights, shape_.bytes};
    if (method_.loads_single_rows()) return load_as(g_, shape_, method_.weights, address, count);
    if (method_.dot != Dot::words) return load(g_, stored, address, count);
    return count == factors_in_vector() ? to_words(g_, stored, g_.ptr[address])
                                        : to_words(g_, stored, load(g_, stored, address, count));
  }

  // Loads the two or four rows of weights that one dot covers, and interleaves them so that each lane has one column's
  // factors.
  Vectors load_interleaved(int step, int depth) {
    const int rows = factors_in_lane(method_.dot);
    Vectors vectors;
    for (int first = 0; first < tile_.columns; first += factors_in_vector()) {
      Vectors loaded;
      for (int row = 0; row < rows; ++row) {
        const std::int64_t offset =
            step * tile_.step_stride + row * (tile_.step_stride / rows) + method_.weight_bytes(first);
        loaded.push_back(row < depth
                             ? load_factors(at(weights_, offset), std::min(factors_in_vector(), tile_.columns - first))
                             : zeros(g_, shape_));
      }
      std::ranges::move(interleave_factors(std::move(loaded)), std::back_inserter(vectors));
    }
    vectors.erase(vectors.begin() + vectors_, vectors.end());
    return vectors;
  }

  // The weights for one dot of a step: unpacked, flipped or dequantized. The step's last dot may overwrite `stored`.
  Vec factor(const Vec& stored, std::size_t vector, int dot) {
    Vec weights = dot + 1 == dots_in_step() ? stored : g_.vec(stored.shape());
    if (method_.flipped == Arg::weights) flip(weights);
    if (method_.dot == Dot::floats)
      return dequantized(method_.has_nibbles() ? nibble(weights, stored, dot) : weights, vector);
    if (method_.has_nibbles()) mask_shifted(weights, stored, dot * 4, 0x0f0f0f0f);
    return weights;
  }

  // The weights for one dot of bf16: two rows of them, dequantized and then rounded.
  Vec rounded_factors(const Vectors& stored, int step, int vector, int dot) {
    const auto index = static_cast<std::size_t>(vector);
    const auto row_of = [&](int row) {
      if (method_.has_nibbles())
        return dequantized(nibble(g_.vec(stored[index].shape()), stored[index], 2 * dot + row), index);
      return dequantized(load_weights(step, vector, method_.step_depth(), row), index);
    };
    Vec first = row_of(0);
    return round_to_factors(std::move(first), row_of(1));
  }

  static void flip(const Vec& bytes) { bit_xor(bytes, bytes, splat_bits(bytes.as(DataType::u8), 0x80)); }

  static void mask_shifted(const Vec& result, const Vec& bits, int shift, std::uint32_t mask) {
    if (shift != 0) shift_right(result, bits, shift);
    bit_and(result, shift != 0 ? result : bits, splat_bits(result, mask));
  }

  // One of the eight 4-bit weights in each lane of `cells`, as f32 in the register `result`.
  static Vec nibble(const Vec& result, const Vec& cells, int row) {
    mask_shifted(result, cells, row % 4 * 8 + row / 4 * 4, 0xf);
    Vec weights = result.as(DataType::f32);
    to_float(weights, weights);
    return weights;
  }

  Vec dequantized(Vec weights, std::size_t vector) const {
    if (!group_zero_points_.empty()) {
      sub(weights, weights, group_zero_points_[vector]);
    } else if (method_.excess != 0) {
      sub(weights, weights, splat(weights, method_.excess));
    }
    if (!group_scales_.empty()) mul(weights, weights, group_scales_[vector]);
    return weights;
  }

  int columns_in(int vector) const {
    return std::min(shape_.lanes(), tile_.columns * (joins_rows() ? tile_.rows : 1) - vector * shape_.lanes());
  }

  void store_sums(const Sums& totals) {
    const Gpr sums = loaded(offsetof(TileCall, sums));
    const auto for_each_total = [&](const auto& visit) {
      for (std::int64_t row = 0; const Vectors& of_row : totals) {
        for (int vector = 0; const Vec& total : of_row) {
          visit(total, at(sums, row * tile_.sums_stride + std::int64_t{vector} * shape_.bytes), columns_in(vector));
          ++vector;
        }
        ++row;
      }
    };
    Xbyak::Label complete;
    g_.test(adds_, adds_);
    g_.jz(complete);
    for_each_total([&](const Vec& total, const Xbyak::RegExp& address, int count) {
      add(total, total, load(g_, total.shape(), address, count));
    });
    g_.L(complete);
    for_each_total([&](const Vec& total, const Xbyak::RegExp& address, int count) { store(address, total, count); });
    g_.mov(adds_, 1);
  }

  Generator& g_;
  const Method& method_;
  const Tile& tile_;
  const Gpr& call_;
  VecShape shape_;
  int vectors_;  // How many vectors one row of sums has.
  Gpr adds_ = loaded(offsetof(TileCall, adds));
  Gpr source_ = loaded(offsetof(TileCall, source));
  Gpr weights_ = loaded(offsetof(TileCall, weights));
  Gpr kept_ = loaded(offsetof(TileCall, kept));
  Gpr upcoming_ = loaded(offsetof(TileCall, upcoming));
  Gpr scales_ = loaded(offsetof(TileCall, scales));
  Gpr zero_points_ = loaded(offsetof(TileCall, zero_points));
  Gpr source_scales_ = loaded(offsetof(TileCall, source_scales));
  Gpr source_sums_ = loaded(offsetof(TileCall, source_sums));
  Vectors group_scales_;
  Vectors group_zero_points_;
};

void prefetch_dst(Generator& g, const Tile& tile, const Gpr& call) {
  if (tile.prefetched_dst_bytes == 0) return;
  const Gpr lines = g.gpr();
  g.mov(lines, g.ptr[call + offsetof(TileCall, next_dst)]);
  for (int row = 0; row < tile.rows; ++row) {
    for (std::int64_t byte = 0; byte < tile.prefetched_dst_bytes; byte += engine::cache_line)
      g.prefetcht1(g.ptr[lines + static_cast<std::size_t>(byte)]);
    g.advance(lines, tile.dst_stride);
  }
}

// Moves the call on to the rows below the tile, as Product::add_depth does between calls.
void move_down(Generator& g, const Tile& tile, const Gpr& call) {
  const Gpr amount = g.gpr();
  const auto advance = [&](std::size_t member, std::int64_t row_stride) {
    if (row_stride == 0) return;
    g.mov(amount, static_cast<std::uint64_t>(tile.rows * row_stride));
    g.add(g.qword[call + member], amount);
  };
  advance(offsetof(TileCall, source), tile.source_stride);
  advance(offsetof(TileCall, source_scales), tile.groups_stride);
  advance(offsetof(TileCall, source_sums), tile.groups_stride);
  advance(offsetof(TileCall, next_dst), tile.dst_stride);
  if (tile.epilogue == nullptr) return advance(offsetof(TileCall, sums), tile.sums_stride);
  advance(offsetof(TileCall, epilogue) + offsetof(EpilogueCall, row), 1);
}

}  // namespace

int registers_for(const Method& method, Isa isa, int rows, int vectors) {
  const bool is_fused = method.dot == Dot::floats ? info(isa).fma : info(isa).vnni;
  const int held_values = method.scales_sums ? 0 : int{method.applies_scales} + int{method.applies_zero_points};
  const bool has_spare = method.has_nibbles() || (method.scales_sums && method.applies_zero_points);
  const int for_each_vector =
      rows * (method.scales_sums ? 2 : sets_of_sums(method, rows, vectors)) + int{has_spare} + held_values;
  const int factors = (holds_source(method, rows) ? rows : vectors) + 1;
  const int unused_of_interleaved =
      method.interleaves() ? next_multiple(vectors, factors_in_lane(method.dot)) - vectors : 0;
  return vectors * for_each_vector + factors + unused_of_interleaved + int{!is_fused} + frequent_constants(method);
}

Code generate_tiles(const Method& method, Isa isa, std::span<const Tile> tiles) {
  Generator g(isa);
  const Gpr call = g.begin_function();
  Xbyak::Label done;
  for (std::uint32_t place = 0; const Tile& tile : tiles) {
    Xbyak::Label next;
    g.cmp(g.qword[call + offsetof(TileCall, tile)], place++);
    g.jne(next);
    Xbyak::Label again;
    g.L(again);
    prefetch_dst(g, tile, call);
    if (tile.epilogue != nullptr) {
      Sums sums = TileEmitter(g, method, tile, call).sums_over(tile.depth);
      tile.epilogue->emit(g, call + offsetof(TileCall, epilogue), std::move(sums), tile.columns);
    } else {
      TileEmitter(g, method, tile, call).emit();
    }
    if (tile.repeats) {
      move_down(g, tile, call);
      g.sub(g.qword[call + offsetof(TileCall, count)], 1);
      g.jnz(again);
    }
    g.jmp(done);
    g.L(next);
  }
  g.L(done);
  return g.end_function();
}

}  // namespace benchjit::matmul
