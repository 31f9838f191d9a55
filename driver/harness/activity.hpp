// What a worker is doing, kept where its supervisor can still read it after a crash.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "driver/model/result.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

enum class Stage : std::uint8_t { harness, creating, running, timing, destroying };

// Lives in shared memory, so it holds no pointers of its own.
class Activity {
 public:
  // In the worker. Until `leave`, a crash or a hang is this target's.
  void enter(Stage stage, std::size_t target, const Result& so_far);
  void leave();
  void forget_regions() { region_count_ = 0; }
  void add_region(std::string_view name, std::span<const std::byte> bytes);

  // Makes a fatal signal end this process quietly, once it is recorded here.
  void catch_faults();

  // In the supervisor. The count changes whenever the worker gets on.
  std::uint64_t beats() const { return beats_.load(std::memory_order_relaxed); }
  std::optional<std::size_t> target() const;

  // Once the worker has ended: each fills in what is known of the result that it was working on.
  void explain_exit(int wait_status, Result& result) const;
  void explain_hang(double seconds, Result& result) const;

 private:
  template <std::size_t size>
  struct Text {
    std::array<char, size> letters{};

    void assign(std::string_view text) { letters[text.copy(letters.data(), size - 1)] = '\0'; }
    const char* c_str() const { return letters.data(); }
  };

  struct Region {
    Text<48> name;
    std::uintptr_t start;
    std::size_t bytes;
  };

  struct Fault {
    int signal = 0;
    int code = 0;
    std::uintptr_t address = 0;
    bool on_write = false;
  };

  static void record_fault(int signal, siginfo_t* info, void* context);
  Violation explain_fault() const;
  void explain(Violation violation, Result& result) const;

  std::atomic<std::uint64_t> beats_ = 0;
  std::atomic<Stage> stage_ = Stage::harness;
  std::size_t target_ = 0;
  Text<128> impl_;
  Text<32> isa_;
  std::array<Region, max_tensors + 1> regions_{};
  std::size_t region_count_ = 0;
  std::atomic_flag faulted_;
  Fault fault_;
};

}  // namespace benchjit::driver
