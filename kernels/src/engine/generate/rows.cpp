// Emits a Rows routine, in which each row has one slot. Chunks don't stop at a row's end, so one may span two rows.
#include <cstddef>
#include <optional>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/totals.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

class RowsEmitter {
 public:
  RowsEmitter(const Evaluator& evaluator, const Walk& walk, const Rows& rows)
      : evaluator_(evaluator),
        walker_(evaluator.walker()),
        g_(evaluator.generator()),
        shape_(evaluator.fit().shape),
        walk_(walk),
        rows_(rows),
        chunk_(static_cast<int>(walk.stretch)),
        total_(evaluator.total()),
        row_last_(g_.gpr()) {
    for (const Binding* input : evaluator.held_slotted_inputs()) held_[input] = {value_at(*input, 0)};
    if (total_ != nullptr) held_[total_] = evaluator.accumulators(*total_, rows.accumulators);
  }

  void run() {
    g_.lea(row_last_, g_.ptr[walker_.a() - static_cast<std::size_t>(chunk_)]);
    g_.advance(row_last_, rows_.row_length);
    g_.sub(row_last_, walker_.call_field(offsetof(Call, skipped)));

    Xbyak::Label go_on;
    Xbyak::Label end;
    g_.L(go_on);
    whole_chunks();
    g_.cmp(walker_.a(), walker_.last());
    g_.jg(end);
    if (span() != 0) {
      Xbyak::Label row_ended;
      g_.cmp(walker_.a(), row_last_);
      g_.jg(row_ended);
      settle();
      g_.jmp(go_on);
      g_.L(row_ended);
    }
    if (walk_.length > rows_.row_length) {
      next_row();
      g_.jmp(go_on);
    }
    g_.L(end);
    walker_.tail(walk_, [&] { compute_next(static_cast<int>(walk_.tail())); });
    settle();
  }

 private:
  // How many elements the accumulators may take before settle() must empty them. 0 if they can take a whole row.
  std::int64_t span() const {
    const std::int64_t elements = evaluator_.fit().span(rows_.accumulators);
    return rows_.row_length > elements && total_ != nullptr && combine() == emit::Binary::add ? elements : 0;
  }

  emit::Binary combine() const { return total_->totalling.combine; }
  Vec value_at(const Binding& input, int slot) const {
    return evaluator_.broadcast(evaluator_.locate(input, walker_.b(), slot));
  }
  void compute_next(int count) { evaluator_.evaluate({0, count, rows_.parts}, {.held = &held_}); }

  // Computes whole chunks until the row, the run or the span() ends, whichever is first.
  void whole_chunks() {
    const Gpr stop = g_.gpr();
    const auto stop_by = [&](const Xbyak::Reg64& limit) {
      g_.cmp(stop, limit);
      g_.cmovg(stop, limit);
    };
    if (span() != 0) {
      g_.lea(stop, g_.ptr[walker_.a() + static_cast<std::size_t>(span() - chunk_)]);
      stop_by(row_last_);
    } else {
      g_.mov(stop, row_last_);
    }
    stop_by(walker_.last());

    if (rows_.unrolled > 1) {
      const int extra = (rows_.unrolled - 1) * chunk_;
      g_.advance(stop, -extra);
      walker_.stretches_until(stop, {extra + chunk_, 0}, [&] { compute_next(extra + chunk_); });
      g_.advance(stop, extra);
    }
    walker_.stretches_until(stop, {chunk_, 0}, [&] { compute_next(chunk_); });
  }

  void next_row() {
    // Most formulas have one slotted input. Its value for the next row is then loaded just once.
    std::optional<Vec> next_value;
    const std::vector<const Binding*> inputs = evaluator_.held_slotted_inputs();
    if (inputs.size() == 1) next_value = value_at(*inputs.front(), 1);
    const auto value_in_next_row = [&](const Binding& input) { return next_value ? *next_value : value_at(input, 1); };
    if (rows_.row_length % chunk_ == 0) {
      settle();
    } else {
      shared_chunk(value_in_next_row);
    }
    for (const Binding* input : inputs) copy(held_.at(input).front(), value_in_next_row(*input));
    g_.inc(walker_.b());
    g_.advance(row_last_, rows_.row_length);
  }

  // Computes the chunk in which a row ends. The mask of this row's lanes is loaded from a table of ones followed by
  // zeros, at an offset that depends on where the row ends.
  void shared_chunk(const std::function<Vec(const Binding&)>& value_in_next_row) {
    const int half_bytes = chunk_ * bytes_of(shape_.type);
    std::vector<VecImage> images(static_cast<std::size_t>(divide_up(2L * half_bytes, sizeof(VecImage))));
    for (std::size_t byte = 0; byte < static_cast<std::size_t>(half_bytes); ++byte) {
      images[byte / sizeof(VecImage)][byte % sizeof(VecImage)] = 0xff;
    }
    const Gpr ones = g_.gpr();
    const Gpr beyond = g_.gpr();  // How many of the chunk's elements are the next row's.
    g_.lea(ones, g_.constants().table(images));
    g_.mov(beyond, walker_.a());
    g_.sub(beyond, row_last_);
    const auto in_this_row = [&](int part) {
      return load(g_, shape_, element(ones, beyond, std::int64_t{part} * shape_.lanes(), shape_.type), shape_.lanes());
    };

    Held terms;
    if (total_ != nullptr) terms[total_] = evaluator_.accumulators(*total_, rows_.parts);
    const auto blended = [&](const Binding& input, int part) {
      Vec mask = in_this_row(part);
      const Vec value = held_.contains(&input) ? held_.at(&input).front() : value_at(input, 0);
      select_by_bits(mask, mask, value, value_in_next_row(input));
      return mask;
    };
    evaluator_.evaluate({0, chunk_, rows_.parts}, {.held = &terms, .value = blended});
    g_.advance(walker_.a(), chunk_);
    if (total_ == nullptr) return;

    const Vec& so_far = held_.at(total_).front();
    for (int part = 0; Vec & term : terms.at(total_))
      compute(combine(), so_far, so_far, split_off(term, in_this_row(part++)));
    settle();
    for (const Vec& term : terms.at(total_)) compute(combine(), so_far, so_far, term);
  }

  // Returns the lanes of `terms` that the mask selects, and leaves the others in `terms`. The remaining lanes of each
  // are made neutral.
  Vec split_off(Vec& terms, Vec mask) const {
    if (combine() == emit::Binary::add) {
      Vec taken = bit_and(terms, mask);
      terms = bit_andn(std::move(mask), terms);
      return taken;
    }
    const Vec neutral = neutral_terms(g_, shape_, combine());
    Vec taken = select_by_bits(mask, terms, neutral);
    select_by_bits(terms, mask, neutral, terms);
    return taken;
  }

  // Adds the accumulators to the row's total in memory, and empties them.
  void settle() {
    if (total_ == nullptr) return;
    const Vec total = g_.vec({shape_.type, 16});
    reduce_lanes(combine(), total, folded(held_.at(total_), combine()).front());
    TotalTable(walker_, walker_.b(), total_->view, total_->totalling).add(0, total, 1);
    for (const Vec& accumulator : held_.at(total_)) make_neutral(accumulator, combine());
  }

  const Evaluator& evaluator_;
  Walker& walker_;
  Generator& g_;
  VecShape shape_;
  const Walk& walk_;
  const Rows& rows_;
  int chunk_;
  const Binding* total_;
  Gpr row_last_;  // The last value of `a` at which a whole chunk fits the row.
  Held held_;
};

}  // namespace

void emit_work(const Evaluator& evaluator, const Walk& walk, const Rows& rows) {
  evaluator.walker().each_run(walk, [&] { RowsEmitter(evaluator, walk, rows).run(); });
}

}  // namespace benchjit::engine
