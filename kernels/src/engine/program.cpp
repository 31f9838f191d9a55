#include "engine/program.hpp"

#include <algorithm>

#include "engine/core/walker.hpp"
#include "engine/generate/generate.hpp"

namespace benchjit::engine {

namespace {

// The planner counts registers in dry runs of each formula, which don't try every partial vector. If the real code runs
// out, it is planned again with one register fewer.
Code plan_and_generate(const Computation& computation, Machine machine, Plan& plan) {
  for (;; ++machine.withheld_registers) {
    plan = make_plan(computation, machine);
    try {
      return generate(plan, machine);
    } catch (const emit::OutOfRegisters&) {
      if (machine.registers() == 0) throw;
    }
  }
}

}  // namespace

Program::Program(const Computation& computation, Isa isa, const Team& team, const Caches& caches)
    : Callable(isa),
      code_(plan_and_generate(computation, {isa, team.threads(), caches, host_supports(Isa::avx512_core)}, plan_)),
      team_(team) {
  for (Stage& stage : plan_.stages) stage.routines = {};
  require_scratch(plan_.scratch_bytes);
}

std::vector<std::int64_t> Program::share_starts(Arg tensor) const {
  std::vector<std::int64_t> offsets;
  for (const ShareStart& start : plan_.share_starts) {
    if (start.tensor == tensor) offsets.push_back(start.offset);
  }
  return offsets;
}

bool Program::uses_threads() const {
  return std::ranges::any_of(plan_.stages, [](const Stage& stage) { return stage.shares.size() > 1; });
}

void Program::run(std::span<const Argument> arguments, std::byte* scratch, Caller* caller) const {
  Frame common;
  common.buffers[scratch_buffer] = scratch;
  std::size_t buffers = first_argument_buffer;
  for (const Arg arg : plan_.arguments) common.buffers[buffers++] = address_of(arg, arguments);

  for (const Stage& stage : plan_.stages) {
    const auto run_share = [&](int share, Frame& frame) {
      frame.buffers[slab_buffer] = scratch + stage.slabs.byte_offset + share * stage.slabs.bytes;
      for (const Call& call : stage.shares[static_cast<std::size_t>(share)]) {
        frame.call = &call;
        std::ranges::copy(call.origin.drift, frame.drift.begin());
        if (caller != nullptr) {
          caller->call(code_.entry(), &frame);
        } else {
          code_.entry()(&frame);
        }
      }
    };
    if (stage.shares.size() == 1) {
      run_share(0, common);
      continue;
    }
    team_.run_shares(static_cast<int>(stage.shares.size()), [&](int share) {
      Frame own;
      std::copy_n(common.buffers.begin(), buffers, own.buffers.begin());
      run_share(share, own);
    });
  }
}

}  // namespace benchjit::engine
