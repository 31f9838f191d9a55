#include "prelu/plan/plan.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "benchjit/emit/convert.hpp"
#include "prelu/plan/axes.hpp"
#include "prelu/plan/budget.hpp"
#include "prelu/plan/compute.hpp"
#include "prelu/plan/moves.hpp"
#include "prelu/plan/name.hpp"
#include "prelu/plan/numbering.hpp"
#include "sweep/team.hpp"

namespace benchjit::prelu {
namespace {

constexpr std::int64_t cache_line = 64;
// Slopes used this often are worth converting once, ahead of the computation.
constexpr std::int64_t min_uses_to_prepare = 8;

std::int64_t product(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies());
}

template <class Item>
void append(std::vector<Item>& to, std::vector<Item> items) {
  to.insert(to.end(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
}

Arithmetic arithmetic_for(const PreluDesc& desc, const Machine& machine) {
  const DataType stored = desc.src.type;
  const DataType computed = stored == DataType::s32 ? DataType::f64 : bytes_of(stored) == 8 ? stored : DataType::f32;
  const int bytes =
      std::min(emit::vector_bytes(machine.isa, stored), emit::vector_bytes(machine.isa, desc.weights.type));
  const std::size_t bytes_read =
      size_in_bytes(desc.src) * (desc.direction == Direction::backward ? 2 : 1) + size_in_bytes(desc.weights);
  // The last cache is shared: beside inputs of this size, results no longer stay in it. A team waits a little longer,
  // since the cache's bandwidth grows with threads and memory's doesn't.
  const std::size_t sixteenths = machine.threads == 1 ? 6 : 7;
  const bool streams = machine.caches.last() != 0 && bytes_read > machine.caches.last() / 16 * sixteenths;
  return {.direction = desc.direction,
          .stored = stored,
          .shape = {computed, bytes},
          .slopes = {Buffer::weights, 0, desc.weights.type},
          .slopes_ready = desc.weights.type == computed && !emit::needs_taming(machine.isa, stored),
          .sums = {},
          .streams = streams};
}

// Whole blocks and the padded one alternate in memory, image by image. Taking them in that order keeps prefetchers on
// course, where an image is long enough to pay for a call.
int slices_for(const std::vector<Nest>& nests, int shares) {
  constexpr std::int64_t min_image_elements = 8192;
  constexpr std::int64_t max_images = 256;
  if (nests.size() != 2 || nests[0].loops.empty() || nests[1].loops.empty()) return 1;
  const Loop& images = nests[0].loops.back();
  if (images != nests[1].loops.back() || images.stride.a < min_image_elements || images.count > max_images) return 1;
  return static_cast<int>(divide_up(images.count, shares));
}

class Planner {
 public:
  Planner(const PreluDesc& desc, const Machine& machine)
      : desc_(desc), machine_(machine), weights_axes_(axes_of(desc.weights)) {
    plan_.arithmetic = arithmetic_for(desc, machine);
  }

  Plan plan() && {
    if (size_in_bytes(desc_.src) != 0) {
      slots_ = number_slots(desc_);
      Stage compute = compute_stage();
      if (repacks(compute)) plan_repacking();
      if (arithmetic().backward()) plan_sums(compute);
      plan_.stages.push_back(std::move(compute));
      if (arithmetic().backward()) plan_gradient();
    } else if (arithmetic().backward() && size_in_bytes(desc_.weights) != 0) {
      const std::int64_t elements = product(padded_dims(desc_.weights));
      add_stage(plan_clearing({{{}, {{elements, {1, 0}}}}}, diff_weights(), arithmetic().shape.bytes), elements);
    }
    plan_.name = name_plan(desc_, plan_);
    return std::move(plan_);
  }

 private:
  Arithmetic& arithmetic() { return plan_.arithmetic; }
  DataType computed() { return arithmetic().shape.type; }
  View diff_weights() const { return {Buffer::diff_weights, 0, desc_.weights.type}; }

  Stage compute_stage() {
    const bool short_innermost = !slots_.of_source.empty() && slots_.of_source.front().size <= max_group(arithmetic());
    const Innermost innermost = short_innermost ? Innermost::whole : Innermost::split;
    std::vector<Nest> nests = element_nests(slots_.of_source, desc_.src.dims, innermost);
    if (nests.size() == 1 && slots_.count == product(desc_.weights.dims)) {
      repeats_ = worthwhile_repeats(nests.front(), arithmetic(), machine_);
    }
    if (repeats_ > 1) nests = with_repeated_slots(nests.front());

    // Narrow types take nearly as long for each element as f32 does.
    const int element_cost = std::max(3, bytes_of(desc_.src.type)) * (arithmetic().backward() ? 3 : 2);
    Stage stage{{}, shares_for(product(padded_dims(desc_.src)) * element_cost, machine_.threads)};
    stage.slices = slices_for(nests, stage.shares);
    const Machine team{machine_.isa, stage.shares, machine_.caches};
    for (const Nest& nest : nests) append(stage.routines, plan_compute(nest, arithmetic(), team));
    for (const Routine& routine : stage.routines) {
      const std::int64_t visits = visits_per_slot(routine, arithmetic());
      visits_ += visits;
      visited_once_ &= visits == 1 && !is_chained(routine);
    }
    // Routines meet in a slot if a broadcast dimension was cut to make them.
    visited_once_ &= repeats_ == 1 && stage.routines.size() == element_nests(slots_.axes, desc_.weights.dims).size();
    append(stage.routines, plan_clearing(padding_nests(slots_.of_source, desc_.src.dims, innermost),
                                         {Buffer::result, 0, desc_.src.type}, arithmetic().shape.bytes));
    return stage;
  }

  std::vector<Nest> with_repeated_slots(const Nest& nest) const {
    const std::int64_t row = slots_.count * repeats_;
    const std::int64_t rows = nest.loops[1].count / repeats_;
    std::vector<Nest> nests{{{}, {{row, {1, 1}}, {rows, {row, 0}}}}};
    if (const std::int64_t left = nest.loops[1].count % repeats_ * slots_.count; left != 0) {
      nests.push_back({{row * rows, 0}, {{left, {1, 1}}}});
    }
    return nests;
  }

  bool repacks(const Stage& compute) {
    if (!slots_.match_weights || repeats_ > 1) return true;
    const bool has_rows = std::ranges::any_of(
        compute.routines, [](const Routine& routine) { return std::holds_alternative<Rows>(routine.work); });
    return !arithmetic().slopes_ready && (has_rows || slots_.count * min_uses_to_prepare <= product(desc_.src.dims));
  }

  void plan_repacking() {
    const View table = allocate(slots_.count * repeats_);
    plan_reorder({arithmetic().slopes, table, {}, true}, weights_axes_, slots_.axes, {repeats_, {0, slots_.count}});
    arithmetic().slopes = table;
    arithmetic().slopes_ready = true;
  }

  void plan_sums(Stage& compute) {
    Sums& sums = arithmetic().sums;
    if (visited_once_) {
      // A repacked slope is dead once its gradient is known.
      sums.view = slots_.match_weights ? diff_weights() : arithmetic().slopes;
      return;
    }
    const std::int64_t slots = slots_.count * repeats_;
    // Each share clears and adds up a table of its own, which must stay small beside its part of the source.
    compute.shares = static_cast<int>(
        std::clamp<std::int64_t>(product(desc_.src.dims) / (2 * slots), 1, std::min(compute.shares, max_slabs)));
    sums = {visits_ > max_table_additions ? Summation::compensated : Summation::add, {Buffer::slab, 0, computed()}};
    plan_.slab_bytes = table_bytes(slots);
    const auto add_table = [&] { return std::exchange(plan_.slab_bytes, plan_.slab_bytes + table_bytes(slots)); };
    if (sums.summation == Summation::compensated) sums.carries_byte_offset = add_table();
    if (std::ranges::any_of(compute.routines, is_chained)) sums.recent_byte_offset = add_table();
    const Loop slab{plan_.slab_bytes / bytes_of(computed()), {1, 0}};
    // Prefetchers reach into neighbouring lines, and would take them from the thread that is writing them.
    const std::int64_t gap = compute.shares > 1 ? 8 * cache_line : 0;
    plan_.slab_bytes += gap;
    plan_.scratch_bytes += gap;
    plan_.slabs_byte_offset = plan_.scratch_bytes;
    plan_.scratch_bytes += plan_.slab_bytes * compute.shares;

    compute.routines.insert(compute.routines.begin(),
                            plan_clearing({{{}, {slab}}}, sums.view, arithmetic().shape.bytes).front());
  }

  void plan_gradient() {
    const Sums& sums = arithmetic().sums;
    if (sums.view.buffer != Buffer::diff_weights) {
      Transfer transfer{sums.view, diff_weights(), {}};
      if (sums.view.buffer == Buffer::slab) {
        transfer.from = {Buffer::scratch, plan_.slabs_byte_offset, computed()};
        const Loop slabs{plan_.stages.back().shares, {plan_.slab_bytes / bytes_of(computed()), 0}};
        for (const Loop& loop : {Loop{repeats_, {slots_.count, 0}}, slabs}) {
          if (loop.count > 1) transfer.summed.push_back(loop);
        }
      }
      plan_reorder(transfer, slots_.axes, weights_axes_, {});
    }
    add_stage(plan_clearing(padding_nests(weights_axes_, desc_.weights.dims), diff_weights(), arithmetic().shape.bytes),
              product(padded_dims(desc_.weights)) - product(desc_.weights.dims));
  }

  // Layouts without common axes meet in a plain one, which has them with any.
  void plan_reorder(const Transfer& transfer, const Axes& from, const Axes& to, const Loop& copies) {
    const Dims& dims = desc_.weights.dims;
    if (const std::optional<Axes> common = common_axes(from, to, dims)) {
      std::vector<Nest> nests = element_nests(*common, dims);
      for (Nest& nest : nests) {
        if (copies.count > 1) nest.loops.push_back(copies);
      }
      return add_stage(plan_transfer(nests, transfer, arithmetic().lanes()), product(dims));
    }
    const Axes plain = axes_of({dims, computed(), {desc_.src.layout.order, {}}});
    const View between = allocate(product(dims));
    plan_reorder({transfer.from, between, transfer.summed, transfer.tames}, from, plain, {});
    plan_reorder({between, transfer.to, {}}, plain, to, copies);
  }

  void add_stage(std::vector<Routine> routines, std::int64_t elements) {
    if (routines.empty()) return;
    plan_.stages.push_back({std::move(routines), shares_for(2 * elements * bytes_of(computed()), machine_.threads)});
  }

  std::int64_t table_bytes(std::int64_t elements) {
    return divide_up(elements * bytes_of(computed()), cache_line) * cache_line;
  }

  View allocate(std::int64_t elements) {
    const View view{Buffer::scratch, plan_.scratch_bytes, computed()};
    plan_.scratch_bytes += table_bytes(elements);
    return view;
  }

  const PreluDesc& desc_;
  const Machine& machine_;

  Axes weights_axes_;
  Slots slots_;
  std::int64_t repeats_ = 1;
  std::int64_t visits_ = 0;
  bool visited_once_ = true;

  Plan plan_{};
};

}  // namespace

Plan make_plan(const PreluDesc& desc, const Machine& machine) { return Planner(desc, machine).plan(); }

}  // namespace benchjit::prelu
