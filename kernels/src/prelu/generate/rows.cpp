// The code for Rows: one slope a row, and blocks that take no notice of where rows end.
#include <algorithm>
#include <cstddef>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "prelu/generate/routines.hpp"
#include "prelu/plan/budget.hpp"

namespace benchjit::prelu {

using namespace emit;

namespace {

class RowsEmitter {
 public:
  RowsEmitter(Formula& formula, const SumTable* table, const Sweep& sweep, const Rows& rows)
      : formula_(formula),
        table_(table),
        walker_(formula.walker()),
        g_(formula.generator()),
        sweep_(sweep),
        rows_(rows),
        block_(static_cast<int>(sweep.step)),
        row_last_(g_.gpr()),
        slope_(formula.broadcast_slope(walker_.b(), 0)) {
    const int count = formula.arithmetic().backward() ? accumulators(rows, formula.arithmetic()) : 0;
    for (int index = 0; index < count; ++index) sums_.push_back(zeros(g_, slope_.shape()));
  }

  void run() {
    g_.lea(row_last_, g_.ptr[walker_.a() - static_cast<std::size_t>(block_)]);
    g_.advance(row_last_, rows_.row_length);
    g_.sub(row_last_, walker_.call_field(offsetof(Call, skipped)));
    Xbyak::Label stretch;
    Xbyak::Label end;
    g_.L(stretch);
    whole_blocks();
    g_.cmp(walker_.a(), walker_.last());
    g_.jg(end);
    if (span() != 0) {
      Xbyak::Label row_ended;
      g_.cmp(walker_.a(), row_last_);
      g_.jg(row_ended);
      settle();
      g_.jmp(stretch);
      g_.L(row_ended);
    }
    if (sweep_.length > rows_.row_length) {
      next_row();
      g_.jmp(stretch);
    }
    g_.L(end);
    walker_.tail(sweep_, [&] { block(0, static_cast<int>(sweep_.tail())); });
    settle();
  }

 private:
  // How far the sums may run before they are settled; 0 if a whole row is short enough.
  std::int64_t span() const {
    const std::int64_t elements = accumulator_span(static_cast<int>(sums_.size()), formula_.arithmetic());
    return rows_.row_length > elements ? elements : 0;
  }

  void block(int index, int count) {
    std::vector<Vec> sums;
    for (int part = 0; part < rows_.parts && !sums_.empty(); ++part) {
      sums.push_back(sums_[static_cast<std::size_t>(index * rows_.parts + part) % sums_.size()]);
    }
    formula_.compute({std::int64_t{index} * block_, count}, std::vector(static_cast<std::size_t>(rows_.parts), slope_),
                     sums);
  }

  // Up to the end of the row, of the run or of the span.
  void whole_blocks() {
    const Gpr stop = g_.gpr();
    const auto stop_by = [&](const Xbyak::Reg64& limit) {
      g_.cmp(stop, limit);
      g_.cmovg(stop, limit);
    };
    if (span() != 0) {
      g_.lea(stop, g_.ptr[walker_.a() + static_cast<std::size_t>(span() - block_)]);
      stop_by(row_last_);
    } else {
      g_.mov(stop, row_last_);
    }
    stop_by(walker_.last());
    const int unrolled = std::max(1, 4 / rows_.parts);
    if (unrolled > 1 && rows_.row_length >= 2L * unrolled * block_) {
      const int extra = (unrolled - 1) * block_;
      g_.advance(stop, -extra);
      walker_.steps_until(stop, {extra + block_, 0}, [&] {
        for (int index = 0; index < unrolled; ++index) block(index, block_);
      });
      g_.advance(stop, extra);
    }
    walker_.steps_until(stop, {block_, 0}, [&] { block(0, block_); });
  }

  void next_row() {
    const Gpr next_slot = g_.gpr();
    g_.lea(next_slot, g_.ptr[walker_.b() + 1]);
    if (rows_.cycle != 0) {
      g_.cmp(next_slot, g_.constants().address(repeated(rows_.cycle)));
      g_.cmove(next_slot, g_.constants().address({}));
    }
    const Vec next_slope = formula_.broadcast_slope(next_slot, 0);
    rows_.row_length % block_ == 0 ? settle() : shared_block(next_slope);
    copy(slope_, next_slope);
    g_.mov(walker_.b(), next_slot);
    g_.advance(row_last_, rows_.row_length);
  }

  // The block in which a row ends. A window on a table of ones and zeros tells its lanes from the next row's.
  void shared_block(const Vec& next_slope) {
    const VecShape shape = slope_.shape();
    const int half_bytes = block_ * bytes_of(shape.type);
    std::vector<VecImage> images(static_cast<std::size_t>(divide_up(2L * half_bytes, sizeof(VecImage))));
    for (std::size_t byte = 0; byte < static_cast<std::size_t>(half_bytes); ++byte) {
      images[byte / sizeof(VecImage)][byte % sizeof(VecImage)] = 0xff;
    }
    const Gpr ones = g_.gpr();
    const Gpr beyond = g_.gpr();  // How many of the block's elements are the next row's.
    g_.lea(ones, g_.constants().table(images));
    g_.mov(beyond, walker_.a());
    g_.sub(beyond, row_last_);
    const auto in_this_row = [&](int part) {
      return load(g_, shape, element(ones, beyond, std::int64_t{part} * shape.lanes(), shape.type), shape.lanes());
    };

    std::vector<Vec> terms;
    {
      std::vector<Vec> slopes;
      for (int part = 0; part < rows_.parts; ++part) {
        slopes.push_back(select_by_bits(in_this_row(part), slope_, next_slope));
        if (!sums_.empty()) terms.push_back(zeros(g_, shape));
      }
      formula_.compute({0, block_}, slopes, terms);
    }
    g_.advance(walker_.a(), block_);
    for (int part = 0; Vec & term : terms) {
      const Vec mask = in_this_row(part++);
      add(sums_.front(), sums_.front(), bit_and(term, mask));
      term = bit_andn(mask, term);
    }
    settle();
    for (const Vec& term : terms) add(sums_.front(), sums_.front(), term);
  }

  // Adds the row's terms so far to its slot.
  void settle() {
    if (sums_.empty()) return;
    table_->add(0, sum_lanes(sums_.size() == 1 ? sums_.front() : add(sums_.front(), sums_.back())), 1);
    for (const Vec& sum : sums_) clear(sum);
  }

  Formula& formula_;
  const SumTable* table_;
  Walker& walker_;
  Generator& g_;
  const Sweep& sweep_;
  const Rows& rows_;
  int block_;
  Gpr row_last_;  // The last value of `a` at which a whole block fits the row.
  Vec slope_;
  std::vector<Vec> sums_;
};

}  // namespace

void emit_compute(Formula& formula, const SumTable* table, const Sweep& sweep, const Rows& rows) {
  formula.walker().each_run(sweep, [&] { RowsEmitter(formula, table, sweep, rows).run(); });
}

}  // namespace benchjit::prelu
