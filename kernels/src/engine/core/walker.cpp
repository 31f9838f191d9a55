#include "engine/core/walker.hpp"

#include <algorithm>
#include <cstdlib>

namespace benchjit::engine {
namespace {

// Offsets below this safely fit an address's 32-bit displacement.
constexpr std::int64_t within_reach = std::int64_t{1} << 29;

// What each outer loop keeps on the stack.
struct LoopState {
  std::int64_t a;
  std::int64_t b;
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

emit::Gpr Walker::pointer(const View& view) {
  emit::Gpr pointer = generator_.gpr();
  generator_.mov(pointer, generator_.qword[frame_ + offsetof(Frame, buffers) + view.buffer * sizeof(void*)]);
  generator_.advance(pointer, view.byte_offset);
  if (view.track) generator_.add(pointer, drift_of(*view.track));
  return pointer;
}

void Walker::keep(const View& view, int reserved) {
  // Two more registers stay free, for loading the pointers that aren't kept.
  if (kept_for(view) == nullptr && generator_.general_pool().free_count() > reserved + 2)
    kept_.push_back({view, pointer(view)});
}

// Tables near one another in scratch share a pointer.
const Walker::Kept* Walker::kept_for(const View& view) const {
  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return kept.view.buffer == view.buffer && kept.view.track == view.track &&
           std::abs(kept.view.byte_offset - view.byte_offset) < within_reach;
  });
  return found != kept_.end() ? &*found : nullptr;
}

Location Walker::locate(const View& view, std::int64_t offset) {
  const Kept* kept = kept_for(view);
  const std::int64_t bytes =
      offset * bytes_of(view.type) + (kept != nullptr ? view.byte_offset - kept->view.byte_offset : 0);
  if (kept != nullptr && std::abs(bytes) < within_reach)
    return {kept->pointer + static_cast<std::size_t>(bytes), view.type};
  const emit::Gpr loaded = kept != nullptr ? generator_.gpr() : pointer(view);
  if (kept != nullptr) generator_.mov(loaded, kept->pointer);
  generator_.advance(loaded, bytes);
  return {.address = loaded, .type = view.type, .pointer = loaded};
}

Location Walker::locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset) {
  Location location = locate(view, offset);
  location.address = location.address + index * bytes_of(view.type);
  return location;
}

Xbyak::Address Walker::drift_of(std::size_t track) const {
  return generator_.qword[frame_ + offsetof(Frame, drift) + track * sizeof(std::int64_t)];
}

void Walker::drift(const Position& by) {
  for (std::size_t track = 0; track < by.drift.size(); ++track) {
    const auto kept = std::ranges::find(kept_, track, [](const Kept& each) { return each.view.track; });
    if (kept != kept_.end()) {
      generator_.advance(kept->pointer, by.drift[track]);
    } else if (by.drift[track] != 0) {
      const emit::Gpr bytes = generator_.gpr();
      generator_.mov(bytes, static_cast<std::uint64_t>(by.drift[track]));
      generator_.add(drift_of(track), bytes);
    }
  }
}

void Walker::move(const Position& by) {
  generator_.advance(a_, by.a);
  generator_.advance(b_, by.b);
  drift(by);
}

Xbyak::Address Walker::turns(std::size_t level) const {
  return call_field(offsetof(Call, counts) + level * sizeof(std::int64_t));
}

void Walker::each_run(const Walk& walk, const Emission& run) {
  nest(walk, 0, [&] {
    generator_.lea(last_, generator_.ptr[a_ - static_cast<std::size_t>(walk.stretch)]);
    generator_.add(last_, call_field(offsetof(Call, length)));
    run();
  });
}

void Walker::nest(const Walk& walk, std::size_t first, const Emission& body) {
  emit::Generator& g = generator_;
  const std::size_t levels = walk.loops.size();
  const emit::StackArea locals(g.stack(), static_cast<int>((levels - first) * sizeof(LoopState)));
  const auto local = [&](std::size_t level, std::size_t field) {
    return g.qword[locals.at(static_cast<int>((level - first) * sizeof(LoopState) + field))];
  };
  std::vector<Xbyak::Label> tops(levels);
  for (std::size_t level = levels; level-- > first;) {
    g.mov(last_, turns(level));
    g.mov(local(level, offsetof(LoopState, turns_left)), last_);
    g.L(tops[level]);
    g.mov(local(level, offsetof(LoopState, a)), a_);
    g.mov(local(level, offsetof(LoopState, b)), b_);
  }
  body();
  for (std::size_t level = first; level < levels; ++level) {
    g.mov(a_, local(level, offsetof(LoopState, a)));
    g.mov(b_, local(level, offsetof(LoopState, b)));
    move(walk.loops[level].stride);
    // Undo the drift that the loop inside this one added. If this loop has another turn, that one ran all of its own.
    const Loop inner = level == 0 ? Loop{walk.length / walk.stretch, walk.following} : walk.loops[level - 1];
    drift(inner.stride * -inner.count);
    g.sub(local(level, offsetof(LoopState, turns_left)), 1);
    g.jnz(tops[level]);
  }
}

void Walker::stretches_until(const Xbyak::Reg64& last, const Position& advance, const Emission& body) {
  emit::Generator& g = generator_;
  Xbyak::Label stretch;
  Xbyak::Label done;
  g.cmp(a_, last);
  g.jg(done);
  g.L(stretch);
  body();
  move(advance);
  g.cmp(a_, last);
  g.jle(stretch);
  g.L(done);
}

void Walker::tail(const Walk& walk, const Emission& body) {
  if (walk.tail() == 0) return;
  if (walk.length < walk.stretch) return body();
  emit::Generator& g = generator_;
  Xbyak::Label done;
  {
    const emit::Gpr tail_start = g.gpr();
    g.lea(tail_start, g.ptr[last_ + static_cast<std::size_t>(walk.stretch - walk.tail())]);
    g.cmp(a_, tail_start);
  }
  g.jne(done);
  body();
  g.L(done);
}

void Walker::rewind(const Walk& walk) {
  generator_.lea(a_, generator_.ptr[last_ + static_cast<std::size_t>(walk.stretch)]);
  generator_.sub(a_, call_field(offsetof(Call, length)));
}

void Walker::stretches(const Walk& walk, const Xbyak::Reg64& last, const StretchEmission& stretch) {
  if (walk.length >= walk.stretch) {
    stretches_until(last, walk.advance(), [&] { stretch(static_cast<int>(walk.stretch)); });
  }
  tail(walk, [&] { stretch(static_cast<int>(walk.tail())); });
}

void Walker::each_stretch(const Walk& walk, const StretchEmission& stretch) {
  if (walk.length > walk.stretch || walk.loops.empty()) return each_run(walk, [&] { stretches(walk, last_, stretch); });
  // A run of one stretch needs no loop of its own, which frees a register to count the runs.
  emit::Generator& g = generator_;
  nest(walk, 1, [&] {
    Xbyak::Label top;
    g.mov(last_, turns(0));
    g.L(top);
    stretch(static_cast<int>(walk.length));
    move(walk.loops[0].stride);
    g.dec(last_);
    g.jnz(top);
  });
}

void repeat(emit::Generator& generator, std::int64_t count, const std::function<void(const emit::Gpr* left)>& body) {
  if (count == 0) return;
  if (count == 1) return body(nullptr);
  const emit::Gpr left = generator.gpr();
  Xbyak::Label turn;
  generator.mov(left, static_cast<std::uint64_t>(count));
  generator.L(turn);
  body(&left);
  generator.dec(left);
  generator.jnz(turn);
}

}  // namespace benchjit::engine
