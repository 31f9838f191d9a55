#include "sweep/walker.hpp"

namespace benchjit {
namespace {

// What each outer loop keeps on the stack.
struct LoopState {
  Position start;
  std::int64_t turns_left;
};

}  // namespace

Walker::Walker(emit::Generator& generator)
    : generator_(generator),
      frame_(generator.begin_function()),
      call_(generator.gpr()),
      a_(generator.gpr()),
      b_(generator.gpr()),
      last_(generator.gpr()) {
  emit::Generator& g = generator_;
  g.mov(call_, g.qword[frame_ + offsetof(Frame, call)]);
  g.mov(a_, call_field(offsetof(Call, origin.a)));
  g.mov(b_, call_field(offsetof(Call, origin.b)));
  g.lea(last_, g.ptr[g.rip + g.start()]);
  g.add(last_, call_field(offsetof(Call, routine)));
  g.jmp(last_);
}

std::int64_t Walker::routine(const Emission& body) {
  const auto offset = static_cast<std::int64_t>(generator_.getSize());
  body();
  generator_.jmp(exit_);
  return offset;
}

Code Walker::finish() {
  generator_.L(exit_);
  return generator_.end_function();
}

emit::Gpr Walker::buffer(std::size_t index, std::int64_t byte_offset) {
  emit::Gpr pointer = generator_.gpr();
  generator_.mov(pointer, generator_.qword[frame_ + offsetof(Frame, buffers) + index * sizeof(void*)]);
  generator_.advance(pointer, byte_offset);
  return pointer;
}

Xbyak::Address Walker::turns(std::size_t level) const {
  return call_field(offsetof(Call, counts) + level * sizeof(std::int64_t));
}

void Walker::each_run(const Sweep& sweep, const Emission& run) {
  nest(sweep, 0, [&] {
    generator_.lea(last_, generator_.ptr[a_ - static_cast<std::size_t>(sweep.step)]);
    generator_.add(last_, call_field(offsetof(Call, length)));
    run();
  });
}

void Walker::nest(const Sweep& sweep, std::size_t first, const Emission& body) {
  emit::Generator& g = generator_;
  const std::size_t levels = sweep.loops.size();
  const emit::StackArea locals(g.stack(), static_cast<int>((levels - first) * sizeof(LoopState)));
  const auto local = [&](std::size_t level, std::size_t field) {
    return g.qword[locals.at(static_cast<int>((level - first) * sizeof(LoopState) + field))];
  };
  std::vector<Xbyak::Label> tops(levels);
  for (std::size_t level = levels; level-- > first;) {
    g.mov(last_, turns(level));
    g.mov(local(level, offsetof(LoopState, turns_left)), last_);
    g.L(tops[level]);
    g.mov(local(level, offsetof(LoopState, start.a)), a_);
    g.mov(local(level, offsetof(LoopState, start.b)), b_);
  }
  body();
  for (std::size_t level = first; level < levels; ++level) {
    g.mov(a_, local(level, offsetof(LoopState, start.a)));
    g.mov(b_, local(level, offsetof(LoopState, start.b)));
    g.advance(a_, sweep.loops[level].stride.a);
    g.advance(b_, sweep.loops[level].stride.b);
    g.sub(local(level, offsetof(LoopState, turns_left)), 1);
    g.jnz(tops[level]);
  }
}

void Walker::steps_until(const Xbyak::Reg64& last, Position advance, const Emission& body) {
  emit::Generator& g = generator_;
  Xbyak::Label step;
  Xbyak::Label done;
  g.cmp(a_, last);
  g.jg(done);
  g.L(step);
  body();
  g.advance(b_, advance.b);
  g.advance(a_, advance.a);
  g.cmp(a_, last);
  g.jle(step);
  g.L(done);
}

void Walker::tail(const Sweep& sweep, const Emission& body) {
  if (sweep.tail() == 0) return;
  if (sweep.length < sweep.step) return body();
  emit::Generator& g = generator_;
  Xbyak::Label done;
  {
    const emit::Gpr tail_start = g.gpr();
    g.lea(tail_start, g.ptr[last_ + static_cast<std::size_t>(sweep.step - sweep.tail())]);
    g.cmp(a_, tail_start);
  }
  g.jne(done);
  body();
  g.L(done);
}

void Walker::rewind(const Sweep& sweep) {
  generator_.lea(a_, generator_.ptr[last_ + static_cast<std::size_t>(sweep.step)]);
  generator_.sub(a_, call_field(offsetof(Call, length)));
}

void Walker::steps(const Sweep& sweep, const Xbyak::Reg64& last, const StepEmission& step) {
  if (sweep.length >= sweep.step) {
    steps_until(last, {sweep.step, sweep.b_per_step}, [&] { step(static_cast<int>(sweep.step)); });
  }
  tail(sweep, [&] { step(static_cast<int>(sweep.tail())); });
}

void Walker::each_step(const Sweep& sweep, const StepEmission& step) {
  if (sweep.length > sweep.step || sweep.loops.empty()) return each_run(sweep, [&] { steps(sweep, last_, step); });
  // A run of one step needs no loop of its own, which frees a register to count the runs.
  emit::Generator& g = generator_;
  nest(sweep, 1, [&] {
    Xbyak::Label top;
    g.mov(last_, turns(0));
    g.L(top);
    step(static_cast<int>(sweep.length));
    g.advance(a_, sweep.loops[0].stride.a);
    g.advance(b_, sweep.loops[0].stride.b);
    g.dec(last_);
    g.jnz(top);
  });
}

}  // namespace benchjit
