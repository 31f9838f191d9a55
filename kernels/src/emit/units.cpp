#include "benchjit/emit/units.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"
#include "rounding.hpp"

namespace benchjit::emit {

namespace {

constexpr int unit_size = 16;

// Where one 16-byte unit of a register lies in memory, and how many of its bytes are used.
struct UnitPlace {
  std::int64_t offset;
  int bytes;
};

using UnitPlaces = std::vector<UnitPlace>;

// Gives addresses at any distance from a base, by moving its pointer when a 32-bit displacement might not reach.
class FarAddress {
 public:
  FarAddress(Generator& generator, const Xbyak::RegExp& base) : generator_(generator), pointer_(generator.gpr()) {
    generator.lea(pointer_, generator.ptr[base]);
  }

  Xbyak::RegExp at(std::int64_t offset) {
    if (std::abs(offset - offset_) > 1 << 30) generator_.advance(pointer_, offset - std::exchange(offset_, offset));
    return pointer_ + static_cast<std::size_t>(offset - offset_);
  }

 private:
  Generator& generator_;
  Gpr pointer_;
  std::int64_t offset_ = 0;
};

// The units' total bytes, if they follow one another in memory.
std::optional<int> adjoining_bytes(const UnitPlaces& units) {
  int bytes = 0;
  for (const UnitPlace& unit : units) {
    if (bytes % unit_size != 0 || unit.offset != units.front().offset + bytes) return std::nullopt;
    bytes += unit.bytes;
  }
  return bytes;
}

class TileMover {
 public:
  TileMover(Generator& generator, const Tile& tile, DataType type, const Xbyak::RegExp& from, const Xbyak::RegExp& to,
            int stream_alignment)
      : g_(generator),
        tile_(tile),
        element_bytes_(bytes_of(type)),
        cell_bytes_(tile.cell * element_bytes_),
        per_unit_(unit_size / cell_bytes_),
        read_rows_(static_cast<int>(tile.row_offsets.size())),
        rows_(read_rows_ + tile.zero_rows),
        columns_(static_cast<int>(tile.column_offsets.size())),
        from_(generator, from),
        to_(generator, to),
        stream_alignment_(stream_alignment) {}

  void move() {
    if (is_few_and_packed(rows_, tile_.column_offsets)) return interleave_rows();
    if (rows_ == read_rows_ && is_few_and_packed(columns_, tile_.row_offsets)) return separate_columns();
    // The tile is cut into squares whose rows are one unit long, and a register takes several squares side by side.
    // They are taken down the columns if those are long enough, so that stores are whole registers, and otherwise along
    // the rows, so that loads are.
    const int span = per_unit_ * (cell_bytes_ >= 4 ? g_.isa().vector_bytes : g_.isa().integer_bytes) / unit_size;
    if (cell_bytes_ >= 4 && std::min(rows_, columns_) >= span) return transpose_registers(span);
    const bool down = rows_ > per_unit_;
    for (int column = 0; column < columns_; column += down ? per_unit_ : span) {
      for (int row = 0; row < rows_; row += down ? span : per_unit_) {
        std::vector<Square> squares;
        for (int next = 0; next < span && (down ? row + next < rows_ : column + next < columns_); next += per_unit_) {
          squares.push_back(down ? Square{row + next, column} : Square{row, column + next});
        }
        transpose_squares(squares);
      }
    }
  }

 private:
  struct Square {
    int row;
    int column;
  };

  // Whether these rows or columns, of `cells` each, are shorter than a unit and have no gaps between them, so that
  // their cells are best picked out by byte shuffles.
  bool is_few_and_packed(int cells, std::span<const std::int64_t> lines) const {
    if (cells >= per_unit_ || cells > 8) return false;
    // Picking takes a shuffle for each pair of registers, which is a waste on a small square.
    if (cells > 4 && lines.size() <= 8) return false;
    const auto has_gap = [&](std::int64_t line, std::int64_t next) {
      return next != line + std::int64_t{cells} * tile_.cell;
    };
    return lines.size() > 1 && std::ranges::adjacent_find(lines, has_gap) == lines.end();
  }

  // The place of the unit that starts at cell `first`, in the row or column at offset `line`, which has `cells` in all.
  UnitPlace place(std::int64_t line, int first, int cells) const {
    return {line * element_bytes_ + std::int64_t{first} * cell_bytes_,
            std::min(per_unit_, cells - first) * cell_bytes_};
  }

  Vec gather(const UnitPlaces& units, int register_bytes) {
    // 4-byte lanes can be masked on more ISAs.
    const DataType lane = cell_bytes_ >= 4 ? DataType::f32 : DataType::u8;
    const auto loaded = [&](int width, std::int64_t offset, int bytes) {
      return load(g_, {lane, width}, from_.at(offset), bytes / bytes_of(lane));
    };
    if (units.empty()) return zeros(g_, {lane, register_bytes});
    if (const std::optional<int> bytes = adjoining_bytes(units)) return loaded(register_bytes, units[0].offset, *bytes);
    Vec value = loaded(register_bytes, units[0].offset, units[0].bytes);
    for (std::size_t index = 1; index < units.size(); ++index) {
      const UnitPlace& unit = units[index];
      const Source piece = unit.bytes == unit_size ? Source(g_.ptr[from_.at(unit.offset)])
                                                   : Source(loaded(unit_size, unit.offset, unit.bytes));
      if (g_.encodes(Encoding::evex)) {
        g_.vinsertf32x4(as_wide(value), as_wide(value), piece.operand(), static_cast<std::uint8_t>(index));
      } else {
        g_.vinsertf128(as_wide(value), as_wide(value), piece.operand(), 1);
      }
    }
    return value;
  }

  void scatter(const Vec& value, const UnitPlaces& units) {
    const auto put = [&](const Vec& bits, std::int64_t offset, int bytes) {
      const Vec lanes = bits.as(cell_bytes_ >= 4 ? DataType::f32 : DataType::u8);
      const int count = bytes / bytes_of(lanes.type());
      if (stream_alignment_ != 0) return store_streaming(to_.at(offset), lanes, count, stream_alignment_);
      store(to_.at(offset), lanes, count);
    };
    if (units.empty()) return;
    if (const std::optional<int> bytes = adjoining_bytes(units)) return put(value, units[0].offset, *bytes);
    for (int index = 0; const UnitPlace& unit : units) put(extract(value, unit_size, index++), unit.offset, unit.bytes);
  }

  static int register_for(std::size_t units) { return static_cast<int>(std::bit_ceil(units)) * unit_size; }

  // Transposes squares whose rows are a whole register. That takes fewer loads than squares of one unit, which lets
  // more cache misses overlap.
  void transpose_registers(int lanes) {
    const VecShape shape{cell_bytes_ == 4 ? DataType::f32 : DataType::f64, lanes * cell_bytes_};
    for (int first_column = 0; first_column < columns_; first_column += lanes) {
      for (int first_row = 0; first_row < rows_; first_row += lanes) {
        const int end_column = std::min(first_column + lanes, columns_);
        const int end_row = std::min(first_row + lanes, rows_);
        std::vector<Vec> rows;
        for (int row = first_row; row < end_row; ++row) {
          const UnitPlaces units =
              row < read_rows_ ? line_units(tile_.row_offsets[static_cast<std::size_t>(row)], first_column, end_column)
                               : UnitPlaces{};
          rows.push_back(gather(units, shape.bytes).as(shape));
        }
        const int columns = end_column - first_column;
        if (first_row < read_rows_) rows = transpose(std::move(rows), columns);
        rows.resize(static_cast<std::size_t>(columns), rows.front());
        for (int column = first_column; const Vec& value : rows) {
          scatter(value, line_units(tile_.column_offsets[static_cast<std::size_t>(column++)], first_row, end_row));
        }
      }
    }
  }

  void transpose_squares(const std::vector<Square>& squares) {
    const auto row_of = [&](int row) {
      UnitPlaces units;
      for (const Square& square : squares) {
        const int line = square.row + row;
        if (line >= read_rows_) break;
        units.push_back(place(tile_.row_offsets[static_cast<std::size_t>(line)], square.column, columns_));
      }
      return gather(units, register_for(squares.size()));
    };
    const auto write_column = [&](int column, const Vec& value) {
      UnitPlaces units;
      for (const Square& square : squares) {
        const int line = square.column + column;
        if (line >= columns_) break;
        units.push_back(place(tile_.column_offsets[static_cast<std::size_t>(line)], square.row, rows_));
      }
      scatter(value, units);
    };
    const int rows = std::min(per_unit_, rows_ - squares.front().row);
    const int columns = std::min(per_unit_, columns_ - squares.front().column);
    split(row_of, rows, cell_bytes_, 0, columns, write_column);
  }

  // Transposes by repeated interleaving. Each of `count` registers has the same columns, from `first`, in groups of
  // `bytes`. Interleaving them in pairs doubles the groups, and leaves the first half of the columns in one set of
  // registers and the second half in another.
  void split(const std::function<Vec(int)>& take, int count, int bytes, int first, int columns,
             const std::function<void(int, const Vec&)>& write_column) {
    if (bytes == unit_size) return write_column(first, take(0));
    const int middle = first + unit_size / bytes / 2;
    // Sixteen rows of bytes don't fit 16 registers, so there each half of the columns loads the rows again.
    const bool one_at_a_time = count + 3 > g_.vector_pool().free_count() && bytes == cell_bytes_;
    std::array<std::vector<Vec>, 2> halves;
    const auto interleave_pairs = [&](bool low, bool high) {
      for (int index = 0; index < count; index += 2) {
        Vec a = take(index);
        const Vec b = index + 1 < count ? take(index + 1) : a;
        if (high) halves[1].push_back(interleave(a, b, bytes, Half::high));
        if (low) halves[0].push_back(interleave(std::move(a), b, bytes, Half::low));
      }
    };
    const auto go_on = [&](std::vector<Vec>& half, int first_column) {
      const auto next = [&](int index) { return std::move(half[static_cast<std::size_t>(index)]); };
      split(next, static_cast<int>(half.size()), 2 * bytes, first_column, columns, write_column);
    };
    interleave_pairs(true, middle < columns && !one_at_a_time);
    go_on(halves[0], first);
    if (middle >= columns) return;
    if (one_at_a_time) interleave_pairs(false, true);
    go_on(halves[1], middle);
  }

  // Where the units of register number `line` lie, when `lines` registers take turns at consecutive units of memory.
  UnitPlaces packed_units(std::int64_t start, int line, int lines, int first, int end) const {
    UnitPlaces units;
    const int cells = (end - first) * lines;
    for (int cell = line * per_unit_; cell < cells; cell += lines * per_unit_) {
      units.push_back(place(start + std::int64_t{first} * lines * tile_.cell, cell, cells));
    }
    return units;
  }

  UnitPlaces line_units(std::int64_t line, int first, int end) const {
    UnitPlaces units;
    for (int cell = first; cell < end; cell += per_unit_) units.push_back(place(line, cell, end));
    return units;
  }

  // In each unit, cell i of the result is cell `source(i) % per_unit_` of input `source(i) / per_unit_`.
  Vec picked(const std::vector<Vec>& inputs, const std::function<int(int)>& source) {
    std::optional<Vec> result;
    for (int input = 0; const Vec& value : inputs) {
      std::array<std::int8_t, unit_size> control{};
      for (int byte = 0; byte < unit_size; ++byte) {
        const int cell = source(byte / cell_bytes_) - input * per_unit_;
        const bool is_here = cell >= 0 && cell < per_unit_;
        control[static_cast<std::size_t>(byte)] =
            static_cast<std::int8_t>(is_here ? cell * cell_bytes_ + byte % cell_bytes_ : -1);
      }
      ++input;
      if (std::ranges::max(control) < 0) continue;
      Vec taken = applied(BENCHJIT_INSTRUCTION(pshufb, matters), value,
                          g_.constants().frequent(value.shape(), repeated(control)));
      result = result ? bit_or(std::move(*result), taken) : std::move(taken);
    }
    return result.value();
  }

  // Calls `move(first, end, register's bytes)` for each register's worth of a long line.
  void each_register(int cells, const std::function<void(int, int, int)>& move) const {
    const int span = g_.isa().integer_bytes / cell_bytes_;
    for (int first = 0; first < cells; first += span) {
      const int count = std::min(span, cells - first);
      move(first, first + count, register_for(static_cast<std::size_t>(divide_up(count, per_unit_))));
    }
  }

  void interleave_rows() {
    each_register(columns_, [&](int first, int end, int bytes) {
      std::vector<Vec> inputs;
      for (const std::int64_t row : tile_.row_offsets) inputs.push_back(gather(line_units(row, first, end), bytes));
      for (int output = 0; output < rows_; ++output) {
        const auto source = [&](int cell) {
          const int packed = output * per_unit_ + cell;
          return packed % rows_ * per_unit_ + packed / rows_;
        };
        const UnitPlaces units = packed_units(tile_.column_offsets[0], output, rows_, first, end);
        if (!units.empty()) scatter(picked(inputs, source), units);
      }
    });
  }

  void separate_columns() {
    each_register(rows_, [&](int first, int end, int bytes) {
      std::vector<Vec> inputs;
      for (int input = 0; input < columns_; ++input) {
        const UnitPlaces units = packed_units(tile_.row_offsets[0], input, columns_, first, end);
        if (!units.empty()) inputs.push_back(gather(units, bytes));
      }
      for (int column = 0; const std::int64_t line : tile_.column_offsets) {
        scatter(picked(inputs, [&](int cell) { return cell * columns_ + column; }), line_units(line, first, end));
        ++column;
      }
    });
  }

  Generator& g_;
  const Tile& tile_;
  int element_bytes_;
  int cell_bytes_;
  int per_unit_;
  int read_rows_;
  int rows_;
  int columns_;
  FarAddress from_;
  FarAddress to_;
  int stream_alignment_;
};

}  // namespace

void transpose_tile(Generator& generator, const Tile& tile, DataType type, const Xbyak::RegExp& from,
                    const Xbyak::RegExp& to, int stream_alignment) {
  TileMover(generator, tile, type, from, to, stream_alignment).move();
}

}  // namespace benchjit::emit
