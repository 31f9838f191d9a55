#include "engine/plan/transfers.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/calls.hpp"
#include "engine/plan/dry_run.hpp"
#include "engine/plan/runs.hpp"
#include "engine/plan/streaming.hpp"
#include "engine/plan/tiles.hpp"
#include "engine/plan/unrolling.hpp"

namespace benchjit::engine {

namespace {

// Removes and returns the innermost loop if it is consecutive. Otherwise returns a loop of one turn.
Loop take_run(std::vector<Loop>& loops, const std::function<bool(const Position&)>& is_consecutive) {
  if (loops.empty() || !is_consecutive(loops.front().stride)) return {1, {1, 1}};
  Loop run = loops.front();
  loops.erase(loops.begin());
  return run;
}

// A tile of one row or column has nothing to transpose. A formula waits longer for a small tile than it works on it, if
// each of its loads spans several of the tile's stores.
bool is_poor(const Tiles& tiles, const Fit& fit) {
  const emit::Tile& tile = tiles.tile;
  const std::int64_t rows = std::ssize(tile.row_offsets);
  const std::int64_t columns = std::ssize(tile.column_offsets);
  const bool waits = !tiles.copies && tile.column_size() < fit.lanes() && 2 * rows * columns < min_formula_cells;
  return rows == 1 || columns == 1 || waits;
}

// Chooses among the three kinds of transfer: Tiles, Gathering and Straight.
std::vector<Routine> plan_nest(const Nest& nest, const Straight& straight, const TransferTypes& types,
                               const Arithmetic& arithmetic, const Machine& machine) {
  const Fit& fit = arithmetic.fit;
  Nest around = nest;
  const Loop run = take_run(around.loops, [](const Position& stride) { return stride.a == 1 && stride.b == 1; });
  if (straight.folds.empty() && is_worth_tiles(around, run.count, types)) {
    std::vector<Routine> tiles = plan_tiles(around, run, types, fit, machine);
    if (!is_poor(std::get<Tiles>(tiles.front().work), fit)) return tiles;
    std::optional<GatheringPlan> gathering = plan_gathering(nest, types, arithmetic, machine);
    // If it takes a load for every lane or two, gathering is slower than even a poor tile.
    if (gathering && 2 * gathering->windows_per_vector <= fit.lanes()) return std::move(gathering->routines);
    return tiles;
  }
  if (straight.folds.empty() && run.count < fit.lanes()) {
    std::optional<GatheringPlan> gathering = plan_gathering(nest, types, arithmetic, machine);
    // Padding takes a partial store of its own, which is as slow as a few instructions.
    constexpr int padding_instructions = 3;
    // The vectors of a chunk share the work of narrowing, which a short run has to itself.
    const int narrowing_instructions = bytes_of(types.to) < bytes_of(fit.shape.type) ? 2 : 0;
    const int run_instructions =
        fit.instructions() + narrowing_instructions + (nest.padding_after != 0 ? padding_instructions : 0);
    if (gathering && gathering->instructions_per_element * static_cast<double>(run.count) < run_instructions)
      return std::move(gathering->routines);
  }
  return plan_straight(around, run, straight, types, fit, machine);
}

// Threads divide a walk's outermost loop. If that gives them narrow strips of either tensor, their prefetchers keep
// fetching each other's lines. This then returns the loop that gives the widest strips, for them to divide instead.
std::optional<std::size_t> better_loop_to_share(const Walk& walk, const TransferTypes& types, int shares) {
  if (shares == 1 || walk.loops.size() < 2) return std::nullopt;
  const auto divides = [&](const Loop& loop) {
    return loop.count % shares == 0 || loop.count >= min_uneven_turns * shares;
  };
  const auto strip_bytes = [&](const Loop& loop) {
    const std::int64_t stride = std::min(loop.stride.a * bytes_of(types.to), loop.stride.b * bytes_of(types.from));
    return divides(loop) ? loop.count / shares * stride : 0;
  };
  // Where the threads meet inside a turn, they divide the next loop.
  const std::int64_t now = strip_bytes(*(walk.loops.end() - (divides(walk.loops.back()) ? 1 : 2)));
  const auto widest = std::ranges::max_element(walk.loops, {}, strip_bytes);
  if (now > max_narrow_strip_bytes || 4 * strip_bytes(*widest) <= 5 * now) return std::nullopt;
  return static_cast<std::size_t>(widest - walk.loops.begin());
}

// Where the stores at one point of a transfer's walk start and end.
Stores stores_of(const Routine& routine, int vector_bytes) {
  if (const auto* tiles = std::get_if<Tiles>(&routine.work)) return {{{store_grain(tiles->tile)}}, vector_bytes, false};
  if (const auto* gathering = std::get_if<Gathering>(&routine.work)) {
    // With gaps between the elements, each is a store by itself.
    const std::int64_t consecutive = gathering->spacing == 1 ? std::ssize(gathering->elements) : 1;
    return {{{consecutive}}, vector_bytes, false};
  }
  Stores stores{std::get<Straight>(routine.work).runs, vector_bytes, false};
  stores.in_order = routine.walk.loops.empty() && stores.strides.size() == 1;
  if (!stores.in_order) stores.strides.push_back({routine.walk.length});
  return stores;
}

}  // namespace

std::vector<Routine> plan_transfer(const Planning& planning, const Step& step, std::vector<Binding> bindings,
                                   const std::vector<Nest>& nests, const Straight& straight) {
  const Machine& machine = planning.machine();
  const auto folding = static_cast<int>(straight.folds.size());
  // Each fold takes a register. Gathering takes one for the values that it loads, and two to permute them.
  constexpr int gathering = 3;
  const auto beside = [&](const Fit&) { return folding + gathering; };
  const auto arithmetic = std::make_shared<const Arithmetic>(
      fit_formula(planning, step, std::move(bindings), is_slotted_or_scalar, beside));
  const Fit& fit = arithmetic->fit;
  const TransferTypes types{std::ranges::find(arithmetic->bindings, Reach::followed, &Binding::reach)->view.type,
                            arithmetic->first(Use::result)->view.type, step.copies};
  const std::int64_t elements = product(planning.tensor(step.walked).dims);

  std::vector<Routine> routines;
  for (const Nest& nest : nests) {
    for (Routine& routine : plan_nest(nest, straight, types, *arithmetic, machine)) {
      routine.arithmetic = arithmetic;
      const int shares = planning.sharing_of(effort_of(routine, elements)).shares;
      if (const std::optional<std::size_t> loop = better_loop_to_share(routine.walk, types, shares)) {
        for (Walk& walk : cut_outermost(routine.walk, *loop, shares))
          routines.push_back({std::move(walk), routine.work, arithmetic});
      } else {
        routines.push_back(std::move(routine));
      }
    }
  }

  for (Routine& routine : routines) {
    const auto* tiles = std::get_if<Tiles>(&routine.work);
    const bool gathers = fit.gathers || std::holds_alternative<Gathering>(routine.work);
    const int around =
        tiles != nullptr ? tile_registers(tiles->tile, types.from, machine) : folding + (gathers ? gathering : 0);
    routine.registers = fit.vectors + around;
    Stores stores = stores_of(routine, fit.shape.bytes);
    stores.padding = elements_of(planning.tensor(step.walked)) - elements;
    routine.streaming = streaming_for(arithmetic->bindings, elements, routine.walk, stores, machine);
  }
  return routines;
}

std::int64_t effort_of(const Routine& transfer, std::int64_t elements) {
  const bool transposes = !std::holds_alternative<Straight>(transfer.work);
  return elements * element_cost(*transfer.arithmetic) * (transposes ? transposing_cost : 1);
}

std::vector<Routine> plan_fill(const Planning& planning, const std::vector<Nest>& nests, const Fill& fill) {
  const std::int64_t stretch =
      min_stretch_parts * info(planning.machine().isa).vector_bytes / bytes_of(fill.target.type);
  std::vector<Routine> routines;
  for (Nest nest : nests) {
    const Loop run = take_run(nest.loops, [](const Position& stride) { return stride.a == 1; });
    routines.push_back(
        {Walk{nest.origin, nest.loops, run.count, stretch}, fill, nullptr, planning.machine().registers()});
  }
  return routines;
}

Routine plan_fill(const Planning& planning, std::int64_t elements, const Fill& fill) {
  Nest all;
  all.loops = {Loop{elements, {1, 0}}};
  return plan_fill(planning, std::vector{all}, fill).front();
}

std::vector<Routine> plan_zero_padding(Planning& planning, OperandId operand, const Axes& axes, Innermost innermost) {
  const TensorDesc& tensor = planning.tensor(operand);
  if (!planning.is_argument(operand) || tensor.layout.blocks.empty()) return {};
  return plan_fill(planning, padding_nests(axes, tensor.dims, innermost), {planning.view(operand)});
}

}  // namespace benchjit::engine
