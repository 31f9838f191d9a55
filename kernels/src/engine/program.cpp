#include "engine/program.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "engine/core/walker.hpp"
#include "engine/generate/generate.hpp"

namespace benchjit::engine {

namespace {

constexpr std::size_t scratch_alignment = 64;

// A dry run can't see every partial vector that a routine will meet. If one of them needs more, the planner starts
// again with less.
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

const void* address_of(Arg arg, std::span<const Argument> arguments) {
  const auto found = std::ranges::find(arguments, arg, &Argument::arg);
  if (found == arguments.end() || found->address == nullptr) [[unlikely]] {
    throw std::invalid_argument("the operation was called without " + name(arg));
  }
  return found->address;
}

}  // namespace

Program::Program(const Computation& computation, Isa isa, const Team& team, const Caches& caches)
    : code_(plan_and_generate(computation, {isa, team.threads(), caches}, plan_)),
      isa_(isa),
      team_(team),
      runs_here_(host_supports(isa)) {
  for (Stage& stage : plan_.stages) stage.routines = {};
}

std::size_t Program::scratch_bytes() const {
  const auto bytes = static_cast<std::size_t>(plan_.scratch_bytes);
  return bytes == 0 ? 0 : bytes + scratch_alignment - 1;
}

std::vector<std::int64_t> Program::share_starts(Arg tensor) const {
  std::vector<std::int64_t> offsets;
  for (const ShareStart& start : plan_.share_starts) {
    if (start.tensor == tensor) offsets.push_back(start.offset);
  }
  return offsets;
}

void Program::run(std::span<const Argument> arguments, void* scratch, Caller* caller) const {
  if (!runs_here_) [[unlikely]] {
    throw std::runtime_error("this CPU lacks " + std::string(benchjit::name(isa_)));
  }
  if (scratch == nullptr && plan_.scratch_bytes != 0) {
    return run(arguments, std::make_unique_for_overwrite<std::byte[]>(scratch_bytes()).get(), caller);
  }
  const auto aligned = (reinterpret_cast<std::uintptr_t>(scratch) + scratch_alignment - 1) & -scratch_alignment;
  Frame common;
  common.buffers[scratch_buffer] = reinterpret_cast<void*>(aligned);
  std::size_t buffers = first_argument_buffer;
  for (const Arg arg : plan_.arguments) common.buffers[buffers++] = address_of(arg, arguments);

  for (const Stage& stage : plan_.stages) {
    const auto run_share = [&](int share, Frame& frame) {
      const auto slab_offset = static_cast<std::uintptr_t>(stage.slabs.byte_offset + share * stage.slabs.bytes);
      frame.buffers[slab_buffer] = reinterpret_cast<void*>(aligned + slab_offset);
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
