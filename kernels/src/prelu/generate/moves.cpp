// The code for the routines that only move data.
#include <algorithm>

#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "prelu/generate/routines.hpp"

namespace benchjit::prelu {

using namespace emit;

namespace {

// Vectors of the computing type, read from and written to a transfer's two tensors.
class Ends {
 public:
  Ends(Walker& walker, const Arithmetic& arithmetic, const Transfer& transfer)
      : walker_(walker),
        arithmetic_(arithmetic),
        transfer_(transfer),
        from_(pointer_to(walker, transfer.from)),
        to_(pointer_to(walker, transfer.to)) {}

  Xbyak::RegExp from(int offset) const { return element(from_, walker_.a(), offset, transfer_.from.type); }
  Xbyak::RegExp to(int offset) const { return element(to_, walker_.b(), offset, transfer_.to.type); }

  Vec read(const Xbyak::RegExp& at, int count) const {
    Vec value = sum_over(transfer_.summed, at, count);
    return transfer_.tames ? tame(std::move(value), arithmetic_.stored) : value;
  }

  void write(const Xbyak::RegExp& at, Vec value, int count) const {
    store_as(transfer_.to.type, at, std::move(value), count);
  }

 private:
  Vec sum_over(std::span<const Loop> loops, const Xbyak::RegExp& at, int count) const {
    Generator& g = walker_.generator();
    if (loops.empty()) return load_as(g, arithmetic_.shape, transfer_.from.type, at, count);
    Vec sum = zeros(g, arithmetic_.shape);
    const Gpr pointer = g.gpr();
    const Gpr turns_left = g.gpr();
    g.lea(pointer, g.ptr[at]);
    g.mov(turns_left, static_cast<std::uint64_t>(loops.back().count));
    Xbyak::Label turn;
    g.L(turn);
    add(sum, sum, sum_over(loops.first(loops.size() - 1), pointer, count));
    g.advance(pointer, loops.back().stride.a * bytes_of(transfer_.from.type));
    g.dec(turns_left);
    g.jnz(turn);
    return sum;
  }

  Walker& walker_;
  const Arithmetic& arithmetic_;
  const Transfer& transfer_;
  Gpr from_;
  Gpr to_;
};

}  // namespace

void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Copy& copy) {
  const Ends ends(walker, arithmetic, copy.transfer);
  walker.each_step(sweep, [&](int count) {
    for (int first = 0; first < count; first += arithmetic.lanes()) {
      const int size = std::min(arithmetic.lanes(), count - first);
      ends.write(ends.to(first), ends.read(ends.from(first), size), size);
    }
  });
}

void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Transpose& transpose) {
  Generator& g = walker.generator();
  const Ends ends(walker, arithmetic, transpose.transfer);
  walker.each_step(sweep, [&](int columns) {
    const Gpr pointer = g.gpr();  // Strides may be too long for displacements.
    g.lea(pointer, g.ptr[ends.from(0)]);
    std::vector<Vec> rows;
    for (int row = 0; row < transpose.rows; ++row) {
      rows.push_back(ends.read(pointer, columns));
      g.advance(pointer, transpose.row_stride * bytes_of(transpose.transfer.from.type));
    }
    g.lea(pointer, g.ptr[ends.to(0)]);
    for (Vec& column : emit::transpose(std::move(rows), columns)) {
      ends.write(pointer, std::move(column), transpose.rows);
      g.advance(pointer, transpose.column_stride * bytes_of(transpose.transfer.to.type));
    }
  });
}

void emit_move(Walker& walker, const Arithmetic& arithmetic, const Sweep& sweep, const Clear& clear) {
  const Gpr target = pointer_to(walker, clear.target);
  const Vec zero = zeros(walker.generator(), {clear.target.type, arithmetic.shape.bytes});
  walker.each_step(sweep, [&](int count) {
    for (int first = 0; first < count; first += zero.lanes()) {
      store(element(target, walker.a(), first, zero.type()), zero, std::min(zero.lanes(), count - first));
    }
  });
}

}  // namespace benchjit::prelu
