// The buffers and the threads that all contenders share, and the clock on their calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "benchjit/byte_mover.hpp"
#include "benchjit/multiplier.hpp"
#include "driver/harness/candidate.hpp"
#include "driver/harness/threads.hpp"
#include "driver/harness/timing/cold_copies.hpp"
#include "driver/harness/timing/turns.hpp"

namespace benchjit::driver {

class Bench {
 public:
  // Fills the tensors, and has each candidate pack its weights.
  Bench(const JobContext& job, const Candidates& candidates);

  // Empty where moving them means nothing.
  const std::vector<Stream>& streams() const { return streams_; }

  // By its place among the candidates.
  Contender contender(std::size_t candidate);
  Contender contender(const ByteMover& mover, int threads);
  Contender contender(const Multiplier& multiplier, std::int64_t rounds, int threads);

 private:
  // What one contender's calls are given.
  struct Seat {
    Buffers buffers;
    ColdRing packed_copies{};
  };

  // How many threads restore an input that a contender's call has overwritten. It starts as the most that may.
  struct Restoring {
    int threads;
    bool is_chosen = false;
  };

  void pack(std::size_t candidate, std::span<std::byte>& cold_memory);
  const Buffers& turn(Seat& seat);
  template <class Repeat>
  double clock(Seat& seat, Restoring& restoring, std::int64_t calls, const Repeat& repeat);
  template <class Repeat>
  int best_to_restore(Seat& seat, int threads, const Repeat& repeat);
  template <class Repeat>
  double clock_each(Seat& seat, int threads, std::int64_t calls, const Repeat& repeat);

  const JobContext& job_;
  Candidates candidates_;
  ColdCopies cold_;
  Buffers pristine_;         // In which an input that is overwritten has a place of its own.
  std::vector<Seat> seats_;  // The candidates'.
  Seat movers_seat_;
  std::vector<Stream> streams_;
  std::vector<std::size_t> stream_tensors_;
  Pinning pinning_;
};

}  // namespace benchjit::driver
