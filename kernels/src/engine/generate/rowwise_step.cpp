// Emits one step of a Rowwise routine, for one batch of rows.
#include <algorithm>
#include <bit>
#include <optional>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/totals.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

class RowwiseStepEmitter {
 public:
  RowwiseStepEmitter(Walker& walker, const Batch& batch, const RowwiseStep& step)
      : walker_(walker),
        g_(walker.generator()),
        batch_(batch),
        geometry_(batch.rowwise.geometry),
        step_(step),
        shape_(step.arithmetic.fit.shape),
        row_(register_if(!step.over_rows && batch.rowwise.lanes == Rowwise::Lanes::along)),
        dense_(register_if(has(Reach::dense) || !step.prefetched.empty())),
        column_(register_if(has(Reach::column))),
        local_(register_if(has(Reach::local_dense))),
        // The last argument leaves one general register free, for a loop counter.
        evaluator_(walker, step.arithmetic, batch.stream_alignment, {Reach::dense, Reach::local_dense, Reach::column},
                   1) {
    for (const Binding& binding : step.prefetched) walker.keep(binding.view, 1 + step.arithmetic.fit.generals);
    for (const Binding& binding : step.arithmetic.bindings) {
      if (binding.use == Use::total && binding.reach == Reach::local_row) row_totals_.push_back(&binding);
    }
  }

  void emit() {
    if (step_.over_rows) return compute_next(batch_.rows, {});
    if (local_) g_.xor_(*local_, *local_);
    if (row_) return along_each_row();

    if (dense_) g_.mov(*dense_, walker_.a());
    const Held held = pass({batch_.rows, 1, geometry_.piece_stride, batch_.walk.following.b});
    for (const Binding* total : row_totals_) {
      for (int first = 0; first < batch_.rows; first += shape_.lanes()) {
        store(on_stack(*total).at(first), held.at(total)[static_cast<std::size_t>(first / shape_.lanes())],
              shape_.lanes());
      }
    }
  }

 private:
  // One iteration of pass()'s loop: how many elements it computes, and how far each index then moves.
  struct Turn {
    int count;
    int columns;
    Position dense;
    std::int64_t local;
  };

  bool has(Reach reach) const { return std::ranges::count(step_.arithmetic.bindings, reach, &Binding::reach) != 0; }
  std::optional<Gpr> register_if(bool needed) const { return needed ? std::optional(g_.gpr()) : std::nullopt; }

  Location on_stack(const Binding& local_row) const {
    return {.address = batch_.local_rows.at(static_cast<int>(local_row.view.byte_offset)),
            .type = local_row.view.type,
            .has_slack = true};
  }

  // Locates an operand that has one value for each row: the current row's value if the lanes run along a row, and
  // otherwise those of the whole batch.
  Location locate_rows(const Binding& binding) const {
    Location location = binding.reach == Reach::slotted ? evaluator_.locate(binding, walker_.b()) : on_stack(binding);
    if (!row_) return location;
    if (binding.reach == Reach::slotted) {
      if (!location.pointer) location.pointer = g_.gpr();
      g_.lea(*location.pointer, g_.ptr[location.address]);
      location.address = *location.pointer;
    }
    location.address = location.address + *row_ * bytes_of(location.type);
    location.is_uniform = true;
    return location;
  }

  Location locate(const Binding& binding) const {
    if (binding.reach == Reach::slotted || binding.reach == Reach::local_row) return locate_rows(binding);
    if (binding.totalling.recent) return walker_.locate(*binding.totalling.recent, *column_);
    const std::optional<Gpr>& index = binding.reach == Reach::dense    ? dense_
                                      : binding.reach == Reach::column ? column_
                                                                       : local_;
    Location location =
        binding.reach == Reach::scalar ? evaluator_.locate(binding) : evaluator_.locate(binding, *index);
    location.is_uniform = binding.reach == Reach::scalar || (binding.reach == Reach::column && !row_);
    location.has_slack = binding.reach == Reach::local_dense;
    return location;
  }

  void compute_next(int count, const Held& held) const {
    evaluator_.evaluate({0, count}, {&held, [&](const Binding& binding) { return locate(binding); }});
    for (const Binding& binding : step_.prefetched) {
      if (binding.use == Use::input && !batch_.prefetches_next) continue;
      const std::int64_t next_batch = batch_.walk.stretch + binding.view.drift_at(batch_.walk.following);
      const Location wanted = walker_.locate(binding.view, *dense_, binding.use == Use::input ? next_batch : 0);
      for (int first = 0; first < count; first += static_cast<int>(cache_line) / bytes_of(wanted.type)) {
        // A batch of several rows was sized to leave room in L1. Otherwise, prefetch to L2.
        const Xbyak::Address line = g_.ptr[wanted.at(first)];
        row_.has_value() && batch_.rows > 1 ? g_.prefetcht0(line) : g_.prefetcht1(line);
      }
    }
  }

  // Loops over the columns: of the current row if the lanes run along it, and otherwise of all the batch's rows at
  // once. Returns the accumulators of the rows' totals.
  Held pass(const Turn& turn) const {
    Held held;
    std::vector<Vec> sums;
    for (const Binding* total : row_totals_) {
      const std::vector<Vec>& all = held[total] = evaluator_.accumulators(*total, step_.accumulators);
      if (total->totalling.combine == emit::Binary::add) sums.insert(sums.end(), all.begin(), all.end());
    }
    for (const Binding& binding : step_.arithmetic.bindings) {
      if (evaluator_.fit().holds && is_same_along_row(binding, row_.has_value()))
        held[&binding] = {evaluator_.broadcast(locate(binding))};
    }
    // To keep a long sum accurate, its accumulators are emptied into a Kahan sum on the stack every `span` turns.
    const std::int64_t turns = geometry_.length / turn.columns;
    const auto additions = static_cast<unsigned>(divide_up(divide_up(turn.count, shape_.lanes()), step_.accumulators));
    const unsigned span = std::bit_floor(std::max(max_rowwise_additions / additions, 1U));
    std::optional<LongSums> long_sums;
    if (turns > span) long_sums.emplace(g_, std::move(sums));

    if (column_) g_.xor_(*column_, *column_);
    repeat(g_, turns, [&](const Gpr* left) {
      compute_next(turn.count, held);
      if (dense_) g_.advance(*dense_, turn.dense.a);
      walker_.drift(turn.dense);
      if (column_) g_.advance(*column_, turn.columns);
      if (local_) g_.advance(*local_, turn.local);
      if (long_sums) long_sums->settle_every(*left, span);
    });
    if (const auto tail = static_cast<int>(geometry_.length % turn.columns); tail != 0) {
      compute_next(tail, held);
      if (local_) g_.advance(*local_, next_multiple(tail, shape_.lanes()));
    }
    walker_.drift(turn.dense * -turns);
    if (long_sums) long_sums->finish();
    std::erase_if(held, [](const auto& entry) { return entry.first->use == Use::input; });
    return held;
  }

  // Each row leaves one vector of partial totals on the stack. The batch's vectors are then reduced together, which
  // takes fewer shuffles than reducing each by itself.
  void along_each_row() {
    const int bytes_per_total = batch_.rows * shape_.bytes;
    const StackArea partials(g_.stack(), static_cast<int>(row_totals_.size()) * bytes_per_total);
    const bool in_pieces = !geometry_.is_consecutive();
    const int count = in_pieces ? static_cast<int>(geometry_.piece) : evaluator_.fit().parts * shape_.lanes();
    const Gpr& row = *row_;
    Xbyak::Label next_row;
    g_.xor_(row, row);
    g_.L(next_row);
    if (dense_) {
      g_.imul(*dense_, row, static_cast<int>(geometry_.pitch()));
      g_.add(*dense_, walker_.a());
    }
    Held held = pass(
        {count, count, in_pieces ? geometry_.piece_stride : Position{count}, next_multiple(count, shape_.lanes())});
    for (int offset = 0; const Binding* total : row_totals_) {
      const Gpr eighths = g_.gpr();
      g_.imul(eighths, row, shape_.bytes / 8);
      const Vec partial = folded(std::move(held.at(total)), total->totalling.combine).front();
      store(partials.at(offset) + eighths * 8, partial, shape_.lanes());
      offset += bytes_per_total;
    }
    walker_.drift(geometry_.neighbours.stride);
    g_.inc(row);
    g_.cmp(row, static_cast<std::uint32_t>(batch_.rows));
    g_.jl(next_row);
    walker_.drift(geometry_.neighbours.stride * -batch_.rows);

    for (int offset = 0; const Binding* total : row_totals_) {
      for (int first = 0; first < batch_.rows; first += shape_.lanes()) {
        const auto partial = [&](int index) {
          return load(g_, shape_, partials.at(offset + (first + index) * shape_.bytes), shape_.lanes());
        };
        const int rows = std::min(shape_.lanes(), batch_.rows - first);
        store(on_stack(*total).at(first), reduce_each(total->totalling.combine, shape_, rows, partial), shape_.lanes());
      }
      offset += bytes_per_total;
    }
  }

  Walker& walker_;
  Generator& g_;
  const Batch& batch_;
  const RowGeometry& geometry_;
  const RowwiseStep& step_;
  VecShape shape_;
  std::optional<Gpr> row_;  // The current row's number in the batch, if the lanes run along rows.
  // An index register for each kind of operand, if the step has one of that kind.
  std::optional<Gpr> dense_;
  std::optional<Gpr> column_;
  std::optional<Gpr> local_;
  Evaluator evaluator_;
  std::vector<const Binding*> row_totals_;
};

}  // namespace

void emit_rowwise_step(Walker& walker, const Batch& batch, const RowwiseStep& step) {
  RowwiseStepEmitter(walker, batch, step).emit();
}

}  // namespace benchjit::engine
