// Emits a function made of routines, each of which walks a Walk as a Call directs.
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
  std::array<std::int64_t, max_buffers> drift;  // The call's at first. The code updates it, or a kept pointer.
};

using Emission = std::function<void()>;
using StretchEmission = std::function<void(int elements)>;

class Walker {
 public:
  // Begins the function, with a jump to the routine that the call names.
  explicit Walker(emit::Generator& generator);

  // Returns the routine's offset, for Call::routine.
  std::int64_t routine(const Emission& body);
  Code finish();

  // To the view's start, with its drift so far.
  emit::Gpr pointer(const View& view);
  // Keeps that in a register until `release`, if `reserved` general registers are left for others. The register
  // alone then follows the view's track, so any drift must be undone before `release` if the routine goes on.
  void keep(const View& view, int reserved);
  void release() { kept_.clear(); }
  // Element `offset`, or `index + offset`. A pointer that isn't kept is loaded.
  Location locate(const View& view, std::int64_t offset = 0);
  Location locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset = 0);
  void move(const Position& by);
  // The same for the tracks alone.
  void drift(const Position& by);

  Xbyak::Address call_field(std::size_t offset) const { return generator_.qword[call_ + offset]; }

  // `run` finds a() and b() at a run's start, and may change all three registers.
  void each_run(const Walk& walk, const Emission& run);
  // Repeats `body`, moving on by `advance`, while a() is at most `last`.
  void stretches_until(const Xbyak::Reg64& last, const Position& advance, const Emission& body);
  // Emits `body` for a partial stretch, where the walk has one and the call reaches it.
  void tail(const Walk& walk, const Emission& body);
  // Sets a() to the start of the run that last() belongs to.
  void rewind(const Walk& walk);
  // A run whose stretches are all alike, as far as `last`; and its partial stretch, if that is next.
  void stretches(const Walk& walk, const Xbyak::Reg64& last, const StretchEmission& stretch);
  // The whole of every run of a walk.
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
