// Emits a Rowwise routine: a loop over batches of rows, which takes each batch through all the steps.
#include "benchjit/emit/units.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/totals.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

std::vector<std::int64_t> spaced(std::int64_t count, std::int64_t stride) {
  std::vector<std::int64_t> offsets(static_cast<std::size_t>(count));
  for (std::size_t index = 1; index < offsets.size(); ++index) offsets[index] = offsets[index - 1] + stride;
  return offsets;
}

// Transposes a batch of rows: from its tensor into the slab for an input, and back for a result.
void turn(Walker& walker, const Batch& batch, const Turned& turned) {
  const RowGeometry& geometry = batch.rowwise.geometry;
  const View& view = turned.outside.view;
  const std::vector<std::int64_t> outside_offsets =
      spaced(batch.rows, geometry.pitch() + view.drift_at(geometry.neighbours.stride));
  const std::vector<std::int64_t> local_offsets = spaced(geometry.length, batch.walk.following.b);

  const Location outside = walker.locate(view, walker.a());
  const Gpr local = walker.pointer(turned.local);
  if (turned.outside.use == Use::input) {
    transpose_tile(walker.generator(), {1, outside_offsets, local_offsets}, view.type, outside.address, local);
  } else {
    transpose_tile(walker.generator(), {1, local_offsets, outside_offsets}, view.type, local, outside.address);
  }
}

void jump_if_all_zero(Generator& g, const Batch& batch, const View& local_row, const Xbyak::Label& target) {
  const Gpr bits = g.gpr();
  g.xor_(bits, bits);
  const int bytes = batch.rows * bytes_of(local_row.type);
  for (int byte = 0; byte < bytes; byte += 4) {
    g.or_(bits.cvt32(), g.dword[batch.local_rows.at(static_cast<int>(local_row.byte_offset) + byte)]);
  }
  g.jz(target);
}

// A step that prefetches is emitted twice, so that a run's last batch can do without. What follows that batch may be an
// unmapped page, and a prefetch from one is slow.
void emit_step(Walker& walker, Batch batch, const RowwiseStep& step) {
  const Walk& walk = batch.walk;
  const bool may_have_next = walk.length > walk.stretch && batch.rows == walk.following.b;
  if (step.prefetched.empty() || !may_have_next) return emit_rowwise_step(walker, batch, step);
  Generator& g = walker.generator();
  Xbyak::Label has_next;
  Xbyak::Label done;
  g.cmp(walker.a(), walker.last());
  g.jl(has_next);
  emit_rowwise_step(walker, batch, step);
  g.jmp(done);
  g.L(has_next);
  batch.prefetches_next = true;
  emit_rowwise_step(walker, batch, step);
  g.L(done);
}

void pour_columns(Walker& walker, const Rowwise& rowwise) {
  Generator& g = walker.generator();
  for (const RowwiseStep& step : rowwise.steps) {
    const VecShape shape = step.arithmetic.fit.shape;
    for (const Binding& total : step.arithmetic.bindings) {
      if (total.use != Use::total || total.reach != Reach::column) continue;
      const Gpr column = g.gpr();
      walker.keep(total.view, 1);
      g.xor_(column, column);
      repeat(g, divide_up(rowwise.geometry.length, shape.lanes()), [&](const Gpr*) {
        TotalTable(walker, column, total.view, total.totalling).pour(shape, 0, shape.lanes());
        g.advance(column, shape.lanes());
      });
      walker.release();
    }
  }
}

}  // namespace

void emit_rowwise(Walker& walker, const Walk& walk, const Rowwise& rowwise, int stream_alignment) {
  Generator& g = walker.generator();
  const StackArea local_rows(g.stack(), rowwise.stack_bytes + 8);
  const auto batches_left = [&] { return g.qword[local_rows.at(rowwise.stack_bytes)]; };
  const auto start_counting = [&] { g.mov(batches_left(), static_cast<std::uint64_t>(rowwise.batches_per_pour)); };
  if (rowwise.batches_per_pour != 0) start_counting();

  walker.each_stretch(walk, [&](int elements) {
    const Batch batch{rowwise, walk, local_rows, static_cast<int>(elements / rowwise.geometry.pitch()),
                      stream_alignment};
    for (const Turned& turned : rowwise.turned) {
      if (turned.outside.use == Use::input) turn(walker, batch, turned);
    }
    for (const RowwiseStep& step : rowwise.steps) {
      Xbyak::Label skipped;
      if (step.needed) jump_if_all_zero(g, batch, *step.needed, skipped);
      emit_step(walker, batch, step);
      g.L(skipped);
    }
    for (const Turned& turned : rowwise.turned) {
      if (turned.outside.use == Use::result) turn(walker, batch, turned);
    }
    if (rowwise.batches_per_pour == 0) return;
    Xbyak::Label later;
    g.dec(batches_left());
    g.jnz(later);
    pour_columns(walker, rowwise);
    start_counting();
    g.L(later);
  });
  if (rowwise.batches_per_pour != 0) pour_columns(walker, rowwise);
}

}  // namespace benchjit::engine
