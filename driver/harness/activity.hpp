// What a child process is doing, kept where its parent can still read it after a crash.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "driver/harness/fault.hpp"
#include "driver/model/result.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

enum class Phase : std::uint8_t { harness, loading, creating, running, timing, destroying, unloading };

// Whose code is about to run.
struct Runner {
  std::size_t target;  // Its place among the job's.
  const Backend& backend;
  const Result& so_far;
  std::span<const Instructions> code;
};

class Activity {
 public:
  // In memory that stays shared across a fork. Throws std::system_error.
  static std::shared_ptr<Activity> create();

  // In the child. Until `leave`, a crash or a hang is this target's.
  void enter(Phase phase, const Runner& runner);
  void leave();
  void beat() { ++beats_; }
  void forget_regions() { region_count_ = 0; }
  void add_region(std::string_view name, std::span<const std::byte> bytes);

  // Makes a fatal signal, or a call of exit, end this process at once and quietly, once it is recorded here.
  void catch_endings();

  // In the parent. The count changes whenever the child gets on.
  std::uint64_t beats() const { return beats_.load(std::memory_order_relaxed); }
  std::optional<std::size_t> target() const;

  // The name of the last foreign backend that ran, if any has.
  std::string_view last_foreign() const { return last_foreign_.c_str(); }

  // The rest is for when the child has ended. A library's own threads and its damage to the heap outlive its calls.
  bool may_be_delayed_damage(int wait_status) const;
  std::string_view faulting_file() const { return fault_.file.c_str(); }

  Violation explain_exit(int wait_status) const;
  static Violation explain_hang(double seconds);
  std::string_view phase_text() const;

  // What was known of the current target's result.
  void restore(Result& result) const;

 private:
  static void record_fault(int signal, siginfo_t* info, void* context);

  std::atomic<std::uint64_t> beats_ = 0;
  std::atomic<Phase> phase_ = Phase::harness;
  std::size_t target_ = 0;
  FixedText<128> impl_;
  FixedText<32> isa_;
  FixedText<4096> last_foreign_;
  std::span<const Instructions> code_;  // Only the child can follow it.
  std::array<Region, max_tensors + 2> regions_{};
  std::size_t region_count_ = 0;
  std::atomic_flag faulted_;
  bool ended_on_main_thread_ = false;
  Fault fault_;
};

}  // namespace benchjit::driver
