#include "driver/harness/timing/bench.hpp"

#include <algorithm>
#include <cstring>

#include "driver/harness/check/terms.hpp"

namespace benchjit::driver {
namespace {

// What a stopwatch shows with nothing to time.
double clock_reading_ns() {
  static const double least = [] {
    double ns = Stopwatch().ns();
    for (int attempt = 0; attempt < 100; ++attempt) ns = std::min(ns, Stopwatch().ns());
    return ns;
  }();
  return least;
}

// The first call pays for cold code, so the best of a few counts, where they can be afforded.
double time_packing(Kernel& kernel, const Buffers& buffers) {
  constexpr double affordable_ns = 5e6;
  double least_ns = 0;
  for (int attempt = 0; attempt < 3 && least_ns < affordable_ns; ++attempt) {
    const Stopwatch stopwatch;
    kernel.set_weights(buffers);
    least_ns = attempt == 0 ? stopwatch.ns() : std::min(least_ns, stopwatch.ns());
  }
  return least_ns;
}

// Each thread copies its own part.
void restore(std::byte* to, const std::byte* from, std::size_t bytes, int threads) {
  if (threads == 1) return static_cast<void>(std::memcpy(to, from, bytes));
  const auto parts = static_cast<std::size_t>(threads);
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t begin = bytes * part / parts;
    std::memcpy(to + begin, from + begin, bytes * (part + 1) / parts - begin);
  }
}

}  // namespace

Bench::Bench(const JobContext& job, const Candidates& candidates)
    : job_(job), candidates_(candidates), cold_(job.tensors, job.settings.cold_cache) {
  // Huge pages give every run the same cache sets. Small ones differ from process to process, and times with them.
  constexpr std::size_t enough_for_a_huge_page = std::size_t{1} << 20;
  Needs needs{
      .scratch = most_of(&Kernel::scratch_bytes, candidates), .spare = cold_.bytes(), .least = enough_for_a_huge_page};
  for (const Candidate* candidate : candidates) {
    const std::size_t packed_bytes = needs.packed.emplace_back(candidate->kernel->packed_bytes());
    Seat& seat = seats_.emplace_back();
    if (candidate->kernel->packs_weights()) seat.packed_copies = ColdRing(packed_bytes, job.settings.cold_cache);
    needs.spare += seat.packed_copies.bytes();
  }
  job.workspace.reserve(job.tensors, needs);
  pristine_ = job.workspace.place({Placement::Kind::against_start}, machine_margins(), job.seed);
  job.trial.fill({.purpose = Purpose::timing, .seed = job.seed}, pristine_);
  movers_seat_.buffers = job.workspace.prepare_call(needs.scratch, std::byte{0});
  const Pages pages = job.settings.cold_cache.tlb_bytes == 0 ? Pages::huge : Pages::small;
  std::span<std::byte> cold_memory = job.workspace.spare(needs.spare, pages);
  cold_.copy(movers_seat_.buffers, cold_memory);
  for (std::size_t candidate = 0; candidate < candidates.size(); ++candidate) pack(candidate, cold_memory);
  for (std::size_t index = 0; index < job.tensors.size() && job.trial.streams_tensors(); ++index) {
    const Tensor& tensor = job.tensors[index];
    if (tensor.bytes == 0) continue;
    streams_.push_back({tensor.role == Role::output ? Access::write : Access::read, tensor.bytes - tensor.gap_bytes});
    stream_tensors_.push_back(index);
  }
}

void Bench::pack(std::size_t candidate, std::span<std::byte>& cold_memory) {
  Candidate& packer = *candidates_[candidate];
  Kernel& kernel = *packer.kernel;
  auto& [buffers, copies] = seats_[candidate];
  buffers = movers_seat_.buffers;
  buffers.packed = job_.workspace.prepare_packed(candidate, kernel.packed_bytes(), std::byte{0});
  job_.workspace.publish(job_.activity);
  if (!kernel.packs_weights()) return;
  const Buffers& warm = buffers;
  packer.attempt(job_.activity, Phase::timing, [&] {
    pinning_.pin_for(packer.target);
    packer.pack_ns = time_packing(kernel, warm);
  });
  copies.take(cold_memory);
  for (std::size_t copy = 0; copy < copies.count(); ++copy)
    std::memcpy(copies.next(), warm.packed, kernel.packed_bytes());
}

const Buffers& Bench::turn(Seat& seat) {
  cold_.turn(seat.buffers);
  if (seat.packed_copies.count() != 0) seat.buffers.packed = seat.packed_copies.next();
  return seat.buffers;
}

template <class Repeat>
double Bench::clock(Seat& seat, Restoring& restoring, std::int64_t calls, const Repeat& repeat) {
  if (job_.trial.drifts()) {
    if (!restoring.is_chosen) restoring = {best_to_restore(seat, restoring.threads, repeat), true};
    return clock_each(seat, restoring.threads, calls, repeat);
  }
  const Stopwatch stopwatch;
  if (cold_.bytes() == 0 && seat.packed_copies.count() == 0) {
    repeat(seat.buffers, calls);
  } else {
    for (; calls > 0; --calls) repeat(turn(seat), 1);
  }
  return stopwatch.ns();
}

// A kernel is slowed if other threads than its own have restored its input, since it must fetch that from their caches.
// Whether it uses its threads can only be seen from the time.
template <class Repeat>
int Bench::best_to_restore(Seat& seat, int threads, const Repeat& repeat) {
  if (threads == 1) return 1;
  const auto least_ns = [&](int restoring) {
    clock_each(seat, restoring, 1, repeat);
    const double ns = clock_each(seat, restoring, 1, repeat);
    return std::min(ns, clock_each(seat, restoring, 1, repeat));
  };
  const double shared_ns = least_ns(threads);
  return shared_ns < least_ns(1) ? threads : 1;
}

// Restores what a call overwrote straight after it, off the clock, so that a cold copy is cold again by its next turn.
template <class Repeat>
double Bench::clock_each(Seat& seat, int threads, std::int64_t calls, const Repeat& repeat) {
  double ns = 0;
  for (; calls > 0; --calls) {
    const Buffers& buffers = turn(seat);
    const Stopwatch stopwatch;
    repeat(buffers, 1);
    ns += std::max(stopwatch.ns() - clock_reading_ns(), 1.0);
    for (std::size_t i = 0; i < job_.tensors.size(); ++i) {
      const Tensor& tensor = job_.tensors[i];
      if (tensor.overwrites) restore(buffers.at(i), pristine_.at(*tensor.overwrites), tensor.bytes, threads);
    }
  }
  return ns;
}

Contender Bench::contender(std::size_t candidate) {
  return {[this, &timed = *candidates_[candidate], &seat = seats_[candidate],
           restoring = Restoring{candidates_[candidate]->target.threads}](std::int64_t calls) mutable {
    // Once a kernel has thrown, its turns only use up its budget.
    double ns = 1e9;
    if (!timed.in_the_running()) return ns;
    timed.attempt(job_.activity, Phase::timing, [&] {
      pinning_.pin_for(timed.target);
      ns = clock(seat, restoring, calls,
                 [&](const Buffers& buffers, std::int64_t count) { timed.kernel->repeat(buffers, count); });
    });
    return ns;
  }};
}

Contender Bench::contender(const ByteMover& mover, int threads) {
  const auto repeat = [this, mover](const Buffers& buffers, std::int64_t count) {
    std::array<void*, max_tensors> addresses;
    for (std::size_t i = 0; i < stream_tensors_.size(); ++i) addresses[i] = buffers.tensors[stream_tensors_[i]];
    for (const auto used = std::span(addresses).first(stream_tensors_.size()); count > 0; --count) mover(used);
  };
  return {[this, repeat, threads, restoring = Restoring{threads}](std::int64_t calls) mutable {
    pinning_.pin(threads);
    return clock(movers_seat_, restoring, calls, repeat);
  }};
}

// One long call stands for all the calls, so that the time to start the threads doesn't lower the peak rate.
Contender Bench::contender(const Multiplier& multiplier, std::int64_t rounds, int threads) {
  return {[this, multiplier, rounds, threads](std::int64_t calls) {
    pinning_.pin(threads);
    const Stopwatch stopwatch;
    multiplier(calls * rounds);
    return stopwatch.ns();
  }};
}

}  // namespace benchjit::driver
