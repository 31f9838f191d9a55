#include "engine/generate/generate.hpp"

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "benchjit/emit/memory.hpp"
#include "engine/generate/routines.hpp"

namespace benchjit::engine {

namespace {

// Streaming needs an aligned result that isn't also an input. In place, its lines are in the cache already.
void jump_unless_streamable(Walker& walker, const Streaming& streaming, int alignment, const Xbyak::Label& target) {
  emit::Generator& g = walker.generator();
  const emit::Gpr result = walker.pointer(streaming.result);
  for (const View& input : streaming.inputs) {
    g.cmp(result, walker.pointer(input));
    g.je(target);
  }
  g.lea(result, g.ptr[element(result, walker.a(), 0, streaming.result.type)]);
  g.test(result, static_cast<std::uint32_t>(alignment - 1));
  g.jnz(target);
}

// On some CPUs, `rep movsb` is many times slower if the two addresses have different offsets in a cache line.
void move_string_if_aligned(Walker& walker, const Routine& routine, const Xbyak::Label& done) {
  emit::Generator& g = walker.generator();
  const View& input = routine.arithmetic->first(Use::input)->view;
  const View& result = routine.arithmetic->first(Use::result)->view;
  Xbyak::Label misaligned;
  const emit::Gpr from = walker.pointer(input);
  const emit::Gpr to = walker.pointer(result);
  const emit::Gpr bytes = g.gpr();
  g.mov(bytes, from);
  g.xor_(bytes, to);
  g.jz(done);  // In place there is nothing to do.
  g.test(bytes, static_cast<std::uint32_t>(cache_line - 1));
  g.jnz(misaligned);
  for (const emit::Gpr* pointer : {&from, &to}) g.lea(*pointer, g.ptr[element(*pointer, walker.a(), 0, input.type)]);
  g.imul(bytes, walker.call_field(offsetof(Call, length)), bytes_of(input.type));
  emit::move_string(g, to, from, bytes);
  g.jmp(done);
  g.L(misaligned);
}

template <class Work>
void emit_variant(Walker& walker, const Routine& routine, const Work& work, int stream_alignment,
                  const Machine& machine) {
  walker.generator().constants().hoisting(std::max(machine.registers() - routine.registers, 0), [&] {
    if constexpr (std::is_same_v<Work, Fill>) {
      emit_fill(walker, routine.walk, work);
    } else if constexpr (std::is_same_v<Work, Rowwise>) {
      emit_rowwise(walker, routine.walk, work, stream_alignment);
    } else {
      constexpr int for_loops = 4;
      Evaluator evaluator(walker, *routine.arithmetic, stream_alignment,
                          {Reach::dense, Reach::followed, Reach::slotted, Reach::gathered, Reach::scalar}, for_loops);
      evaluator.hold_constants();
      emit_work(evaluator, routine.walk, work);
    }
  });
}

// Emits a variant of the routine for each alignment that can stream, and an ordinary one. Each call picks among them.
void emit_routine(Walker& walker, const Routine& routine, const Machine& machine) {
  emit::Generator& g = walker.generator();
  const auto variant = [&](int stream_alignment) {
    std::visit([&](const auto& work) { emit_variant(walker, routine, work, stream_alignment, machine); }, routine.work);
  };
  Xbyak::Label done;
  if (routine.moves_string) move_string_if_aligned(walker, routine, done);
  for (const int alignment : routine.streaming.alignments) {
    Xbyak::Label next;
    jump_unless_streamable(walker, routine.streaming, alignment, next);
    variant(alignment);
    g.sfence();
    g.jmp(done);
    g.L(next);
  }
  variant(0);
  g.L(done);
}

}  // namespace

Code generate(Plan& plan, const Machine& machine) {
  emit::Generator generator(machine.isa);
  Walker walker(generator);
  for (Stage& stage : plan.stages) {
    std::vector<std::int64_t> offsets;
    offsets.reserve(stage.routines.size());
    for (const Routine& routine : stage.routines)
      offsets.push_back(walker.routine([&] { emit_routine(walker, routine, machine); }));
    for (std::vector<Call>& share : stage.shares) {
      for (Call& call : share) call.routine = offsets[static_cast<std::size_t>(call.routine)];
    }
  }
  return walker.finish();
}

}  // namespace benchjit::engine
