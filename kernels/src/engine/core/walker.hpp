// Emits a kernel's function and its loops. The function is a set of routines, one for each Walk. A Call says which
// routine to run, and over which part of its walk.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "benchjit/emit/generator.hpp"
#include "engine/core/chunk.hpp"
#include "engine/core/walk.hpp"

namespace benchjit::engine {

// Enough for an operation with every attribute and the longest chain of post-ops.
inline constexpr std::size_t max_buffers = 96;

// The generated function's argument.
struct Frame {
  const Call* call;
  std::array<const void*, max_buffers> buffers;
  // Each track's drift. It starts as the call's, and the code updates it unless the track's pointer is in a register.
  std::array<std::int64_t, max_buffers> drift;
};

using Emission = std::function<void()>;
using StretchEmission = std::function<void(int elements)>;

class Walker {
 public:
  // Begins the function, with a jump to the routine that the call names.
  explicit Walker(emit::Generator& generator);

  // Emits a routine, and returns its offset for Call::routine.
  std::int64_t routine(const Emission& body);
  Code finish();

  // Loads the address of the view's start, plus its drift so far.
  emit::Gpr pointer(const View& view);
  // Keeps the view's pointer in a register until `release`, if that leaves `reserved` general registers for others.
  // Drift is then added to the register and not to the Frame, so a routine that goes on after `release` must undo it
  // first.
  void keep(const View& view, int reserved);
  void release() { kept_.clear(); }
  // The location of element `offset`, or `index + offset`. If the view's pointer isn't kept, this loads it.
  Location locate(const View& view, std::int64_t offset = 0);
  Location locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset = 0);
  void move(const Position& by);
  // Like `move`, but it leaves a() and b() alone.
  void drift(const Position& by);

  Xbyak::Address call_field(std::size_t offset) const { return generator_.qword[call_ + offset]; }

  // Emits the walk's loops around `run`, which finds a() and b() at a run's start. It may change them, and last().
  void each_run(const Walk& walk, const Emission& run);
  // Repeats `body`, moving on by `advance`, while a() is at most `last`.
  void stretches_until(const Xbyak::Reg64& last, const Position& advance, const Emission& body);
  // Emits `body` for the partial stretch at a run's end, if the walk has one and the call reaches it.
  void tail(const Walk& walk, const Emission& body);
  // Sets a() to the start of the run that last() belongs to.
  void rewind(const Walk& walk);
  // Emits a loop over a run's whole stretches while a() is at most `last`, and then its partial stretch, if that is
  // next.
  void stretches(const Walk& walk, const Xbyak::Reg64& last, const StretchEmission& stretch);
  // Emits all the loops of a walk, with `stretch` as their body.
  void each_stretch(const Walk& walk, const StretchEmission& stretch);

  emit::Generator& generator() const { return generator_; }
  const emit::Gpr& a() const { return a_; }
  const emit::Gpr& b() const { return b_; }
  // The last value of a() at which a whole stretch fits the run.
  const emit::Gpr& last() const { return last_; }

 private:
  struct Kept {
    View view;
    emit::Gpr pointer;
  };

  const Kept* kept_for(const View& view) const;
  // Emits the loops from number `first` outwards, around `body`.
  void nest(const Walk& walk, std::size_t first, const Emission& body);
  Xbyak::Address drift_of(std::size_t track) const;
  Xbyak::Address turns(std::size_t level) const;

  emit::Generator& generator_;
  emit::Gpr frame_;
  emit::Gpr call_;
  emit::Gpr a_;
  emit::Gpr b_;
  emit::Gpr last_;
  std::vector<Kept> kept_;
  Xbyak::Label exit_;
};

// Emits a loop of `count` turns. The body gets the register that counts down to 1, unless there is only one turn.
void repeat(emit::Generator& generator, std::int64_t count, const std::function<void(const emit::Gpr* left)>& body);

// The address of element `index + offset`.
inline Xbyak::RegExp element(const Xbyak::Reg64& base, const Xbyak::Reg64& index, std::int64_t offset, DataType type) {
  return base + index * bytes_of(type) + static_cast<std::size_t>(offset * bytes_of(type));
}

}  // namespace benchjit::engine
