#include "engine/plan/calls.hpp"

#include <algorithm>

namespace benchjit::engine {

namespace {

std::vector<Call> calls_of(const Routine& routine, int share, int shares) {
  const auto* fill = std::get_if<Fill>(&routine.work);
  if (fill != nullptr && fill->target.buffer == slab_buffer) return share_of(routine.walk, 0, 1);
  std::vector<Call> calls = share_of(routine.walk, share, shares);
  if (const auto* rows = std::get_if<Rows>(&routine.work)) {
    // A call may start partway through a run. Move `b` to the row that it starts in, and count `skipped` from that
    // row's start.
    for (Call& call : calls) {
      call.origin.b += call.skipped / rows->row_length;
      call.skipped %= rows->row_length;
    }
  }
  return calls;
}

}  // namespace

std::vector<std::vector<Call>> share_out(std::span<const Routine> routines, int shares) {
  std::vector<std::vector<Call>> calls(static_cast<std::size_t>(shares));
  for (int share = 0; share < shares; ++share) {
    for (std::int64_t index = 0; const Routine& routine : routines) {
      for (Call& call : calls_of(routine, share, shares)) {
        call.routine = index;
        calls[static_cast<std::size_t>(share)].push_back(call);
      }
      ++index;
    }
  }
  return calls;
}

std::vector<ShareStart> share_starts_of(const Plan& plan) {
  std::vector<ShareStart> starts;
  const auto add_start = [&](const Routine& routine, const Call& call) {
    if (!routine.arithmetic) return;
    for (const Binding& binding : routine.arithmetic->bindings) {
      if (binding.reach != Reach::dense || binding.view.buffer < first_argument_buffer) continue;
      const ShareStart start{plan.arguments[binding.view.buffer - first_argument_buffer],
                             call.origin.a + binding.view.drift_at(call.origin)};
      if (std::ranges::count(starts, start) == 0) starts.push_back(start);
    }
  };
  for (const Stage& stage : plan.stages) {
    for (std::size_t share = 1; share < stage.shares.size(); ++share) {
      std::int64_t routine = -1;
      for (const Call& call : stage.shares[share]) {
        if (call.routine <= routine) continue;
        routine = call.routine;
        add_start(stage.routines[static_cast<std::size_t>(routine)], call);
      }
    }
  }
  return starts;
}

// An instruction of six or seven bytes takes about as long as moving twenty bytes through a core's own cache.
std::int64_t element_cost(int code_bytes, int lanes) { return divide_up(3L * code_bytes, lanes); }

std::int64_t element_cost(const Arithmetic& arithmetic) {
  std::int64_t moved = 0;
  for (const Binding& binding : arithmetic.bindings) {
    if (binding.reach == Reach::dense || binding.reach == Reach::followed) moved += bytes_of(binding.view.type);
  }
  return std::max(moved, element_cost(arithmetic.fit.code_bytes, arithmetic.fit.lanes()));
}

}  // namespace benchjit::engine
