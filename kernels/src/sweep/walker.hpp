// Emits a function made of routines, each of which walks a Sweep as a Call directs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "benchjit/emit/generator.hpp"
#include "sweep/sweep.hpp"

namespace benchjit {

// The generated function's argument.
struct Frame {
  const Call* call;
  std::array<const void*, 8> buffers;
};

using Emission = std::function<void()>;
using StepEmission = std::function<void(int elements)>;

class Walker {
 public:
  // Begins the function, with a jump to the routine that the call names.
  explicit Walker(emit::Generator& generator);

  // Returns the routine's offset, for Call::routine.
  std::int64_t routine(const Emission& body);
  Code finish();

  emit::Gpr buffer(std::size_t index, std::int64_t byte_offset);
  Xbyak::Address call_field(std::size_t offset) const { return generator_.qword[call_ + offset]; }

  // `run` finds a() and b() at a run's start, and may change all three registers.
  void each_run(const Sweep& sweep, const Emission& run);
  // Repeats `body`, moving on by `advance`, while a() is at most `last`.
  void steps_until(const Xbyak::Reg64& last, Position advance, const Emission& body);
  // Emits `body` for a partial step, where the sweep has one and the call reaches it.
  void tail(const Sweep& sweep, const Emission& body);
  // Sets a() to the start of the run that last() belongs to.
  void rewind(const Sweep& sweep);
  // A run whose steps are all alike, as far as `last`; and its partial step, if that is next.
  void steps(const Sweep& sweep, const Xbyak::Reg64& last, const StepEmission& step);
  // The whole of every run of a sweep.
  void each_step(const Sweep& sweep, const StepEmission& step);

  emit::Generator& generator() const { return generator_; }
  const emit::Gpr& a() const { return a_; }
  const emit::Gpr& b() const { return b_; }
  // The last value of a() at which a whole step fits the run.
  const emit::Gpr& last() const { return last_; }

 private:
  // Emits the loops from number `first` outwards, around `body`.
  void nest(const Sweep& sweep, std::size_t first, const Emission& body);
  Xbyak::Address turns(std::size_t level) const;

  emit::Generator& generator_;
  emit::Gpr frame_;
  emit::Gpr call_;
  emit::Gpr a_;
  emit::Gpr b_;
  emit::Gpr last_;
  Xbyak::Label exit_;
};

// The address of element `index + offset`.
inline Xbyak::RegExp element(const Xbyak::Reg64& base, const Xbyak::Reg64& index, std::int64_t offset, DataType type) {
  return base + index * bytes_of(type) + static_cast<std::size_t>(offset * bytes_of(type));
}

}  // namespace benchjit
