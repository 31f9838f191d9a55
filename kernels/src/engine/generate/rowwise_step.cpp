#include "engine/generate/rowwise_step.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "engine/generate/accumulators.hpp"
#include "engine/generate/routines.hpp"
#include "engine/generate/total_table.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

// Where a chunk is. A register is there only if the step has an operand that needs it.
struct Indices {
  std::optional<Gpr> row;  // Within the batch, while the lanes run along one row.
  std::optional<Gpr> dense;
  std::optional<Gpr> column;
  std::optional<Gpr> local;
};

class RowwiseStepEmitter {
 public:
  RowwiseStepEmitter(Walker& walker, const Batch& batch, const RowwiseStep& step)
      : walker_(walker),
        g_(walker.generator()),
        batch_(batch),
        geometry_(batch.rowwise.geometry),
        step_(step),
        shape_(step.arithmetic.fit.shape),
        along_(!step.over_rows && batch.rowwise.lanes == Rowwise::Lanes::along),
        at_(take_indices()),
        // One register counts the turns of a loop.
        pointers_(walker, views(), 1 + step.arithmetic.fit.generals) {
    for (const Binding& binding : step.arithmetic.bindings) {
      if (binding.use == Use::total && binding.reach != Reach::column) row_totals_.push_back(&binding);
    }
  }

  void emit() {
    if (step_.over_rows) return chunks(batch_.rows);
    if (at_.local) g_.xor_(*at_.local, *at_.local);
    if (along_) return along_each_row();

    if (at_.dense) g_.mov(*at_.dense, walker_.a());
    pass_over_row();
    for (const Binding* total : row_totals_) {
      for (int first = 0; first < batch_.rows; first += shape_.lanes()) {
        store_rows(*total, first, accumulators_[total][static_cast<std::size_t>(first / shape_.lanes())]);
      }
    }
  }

 private:
  Indices take_indices() const {
    const auto register_if = [&](bool needed) { return needed ? std::optional(g_.gpr()) : std::nullopt; };
    const auto has = [&](Reach reach) {
      return std::ranges::count(step_.arithmetic.bindings, reach, &Binding::reach) != 0;
    };
    return {register_if(along_), register_if(has(Reach::dense) || !step_.prefetched.empty()),
            register_if(has(Reach::column)), register_if(has(Reach::local_dense))};
  }

  std::vector<View> views() const {
    std::vector<View> views;
    for (const Reach reach : {Reach::dense, Reach::local_dense, Reach::column}) {
      for (const Binding& binding : step_.arithmetic.bindings) {
        if (binding.reach == reach) views.push_back(binding.view);
      }
    }
    for (const Binding& binding : step_.prefetched) views.push_back(binding.view);
    return views;
  }

  // From row `first` of the batch, or from the row in hand.
  Location locate_row(const Binding& binding, int first, bool in_hand) const {
    const DataType type = binding.view.type;
    Location location{batch_.local_rows.at(static_cast<int>(binding.view.byte_offset)), type, nullptr, 0, true};
    if (binding.reach == Reach::slotted) location = pointers_.locate(binding, walker_.b());
    if (in_hand && binding.reach == Reach::slotted) {
      const Gpr pointer = location.pointer ? *location.pointer : g_.gpr();
      g_.lea(pointer, g_.ptr[location.address]);
      location.address = pointer;
      location.pointer = pointer;
    }
    location.address = in_hand ? location.address + *at_.row * bytes_of(type) : location.at(first);
    return location;
  }

  // The chunk's first element, which may be the only one for all its lanes.
  Location locate(const Binding& binding, int first) const {
    switch (binding.reach) {
      case Reach::scalar: return pointers_.locate(binding);
      case Reach::column: return pointers_.locate(binding, *at_.column, along_ ? first : 0);
      case Reach::slotted:
      case Reach::local_row: return locate_row(binding, first, along_);
      case Reach::local_dense: {
        Location location = pointers_.locate(binding, *at_.local, first);
        location.has_slack = true;
        return location;
      }
      default: {
        Location location = pointers_.locate(binding, *at_.dense, first);
        if (binding.use == Use::result) location.stream_alignment = batch_.stream_alignment;
        return location;
      }
    }
  }

  // One value serves all the lanes.
  bool is_uniform(const Binding& binding) const {
    return is_same_along_row(binding, along_) || binding.reach == Reach::scalar ||
           (!along_ && binding.reach == Reach::column);
  }

  Vec uniform_value(const Binding& input) const {
    const auto held = held_.find(&input);
    return held != held_.end() ? held->second : broadcast_value(g_, shape_, locate(input, 0));
  }

  void update_total(const Binding& total, int first, const std::function<void(emit::Binary, const Vec&)>& update) {
    if (total.reach != Reach::column) {
      const std::vector<Vec>& all = accumulators_.at(&total);
      return update(total.totalling.combine, all[static_cast<std::size_t>(first / shape_.lanes()) % all.size()]);
    }
    // A table is whole cache lines, and dead lanes add nothing.
    const TotalTable table(pointers_, *at_.column, total);
    const Location gathering =
        batch_.rowwise.batches_per_pour != 0 ? table.recent().locate(first) : table.locate(first);
    const int lanes = shape_.lanes();
    const Vec totals = load(g_, shape_, gathering.address, lanes);
    update(total.totalling.combine, totals);
    store(gathering.address, totals, lanes);
  }

  void chunks(int count) {
    const Arithmetic& arithmetic = step_.arithmetic;
    for (int first = 0; first < count; first += arithmetic.fit.parts * shape_.lanes()) {
      Site site;
      site.locate = [&](OperandId operand, Use) {
        const Binding& binding = *arithmetic.find(operand);
        return is_uniform(binding) ? std::nullopt : std::optional(locate(binding, first));
      };
      site.fetch = [&](OperandId operand, int, int parts) {
        return std::vector(static_cast<std::size_t>(parts), uniform_value(*arithmetic.find(operand)));
      };
      site.update = [&](OperandId operand, int part, const auto& update) {
        update_total(*arithmetic.find(operand), first + part * shape_.lanes(), update);
      };
      site.any_order = along_ && arithmetic.allows_any_order();
      Chunk chunk(g_, site, shape_, std::min(arithmetic.fit.parts * shape_.lanes(), count - first));
      arithmetic.formula(chunk);
    }
    for (const Binding& binding : step_.prefetched) {
      const Location next_batch =
          pointers_.locate(binding, *at_.dense, batch_.walk.stretch + binding.view.drift_at(batch_.walk.following));
      for (int first = 0; first < count; first += static_cast<int>(cache_line) / bytes_of(next_batch.type)) {
        // Rows taken several at a time leave room in the first cache.
        if (along_ && batch_.rows > 1) {
          g_.prefetcht0(g_.ptr[next_batch.at(first)]);
        } else {
          g_.prefetcht1(g_.ptr[next_batch.at(first)]);
        }
      }
    }
  }

  // Leaves the totals of the row, or of each row, in the accumulators.
  void pass_over_row() {
    const bool in_pieces = !along_ || !geometry_.is_consecutive();
    const int lanes = shape_.lanes();
    const int columns = !along_     ? 1
                        : in_pieces ? static_cast<int>(geometry_.piece)
                                    : step_.arithmetic.fit.parts * lanes;
    const int count = along_ ? columns : batch_.rows;
    const std::int64_t turns = geometry_.length / columns;

    for (const Binding* total : row_totals_) {
      accumulators_[total] = neutral_accumulators(g_, shape_, total->totalling.combine, step_.accumulators);
    }
    for (const Binding& binding : step_.arithmetic.bindings) {
      if (step_.arithmetic.fit.holds && is_same_along_row(binding, along_))
        held_.emplace(&binding, uniform_value(binding));
    }
    // A long sum leaves its accumulators every so many turns, for a compensated one on the stack.
    const auto additions = static_cast<unsigned>(divide_up(divide_up(count, lanes), step_.accumulators));
    const unsigned span = std::bit_floor(std::max(max_rowwise_additions / additions, 1U));
    std::optional<LongSums> long_sums;
    if (turns > span) long_sums.emplace(g_, sum_accumulators());

    if (at_.column) g_.xor_(*at_.column, *at_.column);
    repeat(g_, turns, [&](const Gpr* left) {
      chunks(count);
      if (at_.dense) g_.advance(*at_.dense, in_pieces ? geometry_.piece_stride.a : columns);
      walker_.drift(geometry_.piece_stride);
      if (at_.column) g_.advance(*at_.column, columns);
      if (at_.local) g_.advance(*at_.local, along_ ? next_multiple(count, lanes) : batch_.walk.following.b);
      if (long_sums) long_sums->settle_every(*left, span);
    });
    if (const auto tail = static_cast<int>(geometry_.length % columns); tail != 0) {
      chunks(tail);
      if (at_.local) g_.advance(*at_.local, next_multiple(tail, lanes));
    }
    walker_.drift(geometry_.piece_stride * -turns);
    if (long_sums) long_sums->finish();
    held_.clear();
  }

  std::vector<Vec> sum_accumulators() const {
    std::vector<Vec> sums;
    for (const auto& [total, all] : accumulators_) {
      if (total->totalling.combine == emit::Binary::add) sums.insert(sums.end(), all.begin(), all.end());
    }
    return sums;
  }

  // Each row leaves a vector for each total on the stack. Folding those together takes fewer shuffles than one by one.
  void along_each_row() {
    const int bytes_per_total = batch_.rows * shape_.bytes;
    const StackArea partials(g_.stack(), static_cast<int>(row_totals_.size()) * bytes_per_total);
    const Gpr& row = *at_.row;
    Xbyak::Label next_row;
    g_.xor_(row, row);
    g_.L(next_row);
    if (at_.dense) {
      g_.imul(*at_.dense, row, static_cast<int>(geometry_.pitch()));
      g_.add(*at_.dense, walker_.a());
    }
    pass_over_row();
    for (int offset = 0; const Binding* total : row_totals_) {
      const Gpr eighths = g_.gpr();
      g_.imul(eighths, row, shape_.bytes / 8);
      const Vec partial = folded(std::move(accumulators_[total]), total->totalling.combine).front();
      store(partials.at(offset) + eighths * 8, partial, shape_.lanes());
      offset += bytes_per_total;
    }
    accumulators_.clear();
    walker_.drift(geometry_.neighbours.stride);
    g_.inc(row);
    g_.cmp(row, static_cast<std::uint32_t>(batch_.rows));
    g_.jl(next_row);
    walker_.drift(geometry_.neighbours.stride * -batch_.rows);

    for (int offset = 0; const Binding* total : row_totals_) {
      const auto partial = [&](int index) {
        return load(g_, shape_, partials.at(offset + index * shape_.bytes), shape_.lanes());
      };
      store_rows(*total, 0, reduce_each(total->totalling.combine, shape_, batch_.rows, partial));
      offset += bytes_per_total;
    }
  }

  void store_rows(const Binding& total, int first, Vec values) const {
    const Location to = locate_row(total, first, false);
    store_as(to.type, to.address, std::move(values),
             to.has_slack ? shape_.lanes() : std::min(shape_.lanes(), batch_.rows - first));
  }

  Walker& walker_;
  Generator& g_;
  const Batch& batch_;
  const RowGeometry& geometry_;
  const RowwiseStep& step_;
  VecShape shape_;
  bool along_;
  Indices at_;
  Pointers pointers_;
  std::vector<const Binding*> row_totals_;
  std::map<const Binding*, Vec> held_;
  std::map<const Binding*, std::vector<Vec>> accumulators_;
};

}  // namespace

void emit_rowwise_step(Walker& walker, const Batch& batch, const RowwiseStep& step) {
  RowwiseStepEmitter(walker, batch, step).emit();
}

}  // namespace benchjit::engine
