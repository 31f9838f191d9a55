#include "prelu/generate/generate.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "prelu/generate/routines.hpp"
#include "prelu/plan/budget.hpp"

namespace benchjit::prelu {
namespace {

constexpr int max_hoisted_constants = 10;

// Alignments that all of a routine's stores share if its first has them: the best, and the least that streams, which is
// what malloc gives.
std::vector<int> stream_alignments(const Routine& routine, const Arithmetic& arithmetic) {
  constexpr int least = 16;
  if (!arithmetic.streams) return {};
  const auto* pattern = std::get_if<Pattern>(&routine.work);
  std::int64_t elements = std::gcd(
      routine.sweep.step, pattern != nullptr ? std::gcd(pattern->fused.stride.a, pattern->chained.stride.a) : 0);
  for (const Loop& loop : routine.sweep.loops) elements = std::gcd(elements, loop.stride.a);
  const auto bytes = static_cast<int>(std::gcd(elements * bytes_of(arithmetic.stored), arithmetic.shape.bytes));
  if (bytes < least) return {};
  return bytes == least ? std::vector{least} : std::vector{bytes, least};
}

// In place, the result's lines are in the cache already.
void jump_unless_streamable(Walker& walker, DataType stored, int alignment, const Xbyak::Label& target) {
  emit::Generator& g = walker.generator();
  const emit::Gpr result = pointer_to(walker, {Buffer::result});
  g.cmp(result, pointer_to(walker, {Buffer::passed}));
  g.je(target);
  g.lea(result, g.ptr[element(result, walker.a(), 0, stored)]);
  g.test(result, static_cast<std::uint32_t>(alignment - 1));
  g.jnz(target);
}

template <class Work>
void emit_routine(Walker& walker, const Arithmetic& arithmetic, const Routine& routine, const Work& work) {
  emit::Generator& g = walker.generator();
  if constexpr (requires { emit_move(walker, arithmetic, routine.sweep, work); }) {
    g.constants().hoisting(0, [&] { emit_move(walker, arithmetic, routine.sweep, work); });
  } else {
    const auto variant = [&](int alignment) {
      Formula formula(walker, arithmetic, alignment);
      std::optional<SumTable> table;
      if (arithmetic.backward()) table.emplace(walker, arithmetic.sums);
      g.constants().hoisting(std::min(max_hoisted_constants, spare_registers(routine, arithmetic, g.isa().isa)),
                             [&] { emit_compute(formula, table ? &*table : nullptr, routine.sweep, work); });
    };
    Xbyak::Label done;
    for (const int alignment : stream_alignments(routine, arithmetic)) {
      Xbyak::Label next;
      jump_unless_streamable(walker, arithmetic.stored, alignment, next);
      variant(alignment);
      g.sfence();
      g.jmp(done);
      g.L(next);
    }
    variant(0);
    g.L(done);
  }
}

// Slices are numbered through all the shares.
std::vector<Call> calls_of(const Routine& routine, int slice, const Stage& stage) {
  const auto* clear = std::get_if<Clear>(&routine.work);
  if (clear != nullptr && clear->target.buffer == Buffer::slab) {
    return slice % stage.slices == 0 ? share_of(routine.sweep, 0, 1) : std::vector<Call>{};
  }
  std::vector<Call> calls = share_of(routine.sweep, slice, stage.shares * stage.slices);
  if (const auto* rows = std::get_if<Rows>(&routine.work)) {
    // A call that starts inside its run does so inside a row.
    for (Call& call : calls) {
      const std::int64_t row = call.skipped / rows->row_length;
      call.origin.b += rows->cycle != 0 ? row % rows->cycle : row;
      call.skipped %= rows->row_length;
    }
  }
  return calls;
}

std::vector<Share> emit_stage(Walker& walker, const Arithmetic& arithmetic, const Stage& stage) {
  std::vector<std::int64_t> offsets;
  offsets.reserve(stage.routines.size());
  for (const Routine& routine : stage.routines) {
    offsets.push_back(walker.routine(
        [&] { std::visit([&](const auto& work) { emit_routine(walker, arithmetic, routine, work); }, routine.work); }));
  }
  std::vector<Share> shares(static_cast<std::size_t>(stage.shares));
  for (int slice = 0; slice < stage.shares * stage.slices; ++slice) {
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      for (Call& call : calls_of(stage.routines[index], slice, stage)) {
        call.routine = offsets[index];
        shares[static_cast<std::size_t>(slice / stage.slices)].push_back(call);
      }
    }
  }
  return shares;
}

}  // namespace

Generated generate(const Plan& plan, Isa isa) {
  emit::Generator generator(isa);
  Walker walker(generator);
  std::vector<std::vector<Share>> stages;
  stages.reserve(plan.stages.size());
  for (const Stage& stage : plan.stages) stages.push_back(emit_stage(walker, plan.arithmetic, stage));
  return {walker.finish(), std::move(stages)};
}

}  // namespace benchjit::prelu
