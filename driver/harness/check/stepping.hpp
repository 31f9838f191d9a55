// Finds out which instructions a call executes, by single-stepping it, to hold compiled code to an ISA.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "benchjit/code.hpp"
#include "benchjit/isa.hpp"
#include "driver/harness/activity.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

// Whether it is of this program, or of one of the system's libraries, which choose their code by the CPU.
bool is_system_code(const void* address);

// Steps the calls made on its own thread. A step takes microseconds, so once a loop has long shown nothing new, the
// rest runs freely.
class SteppingCaller final : public Caller {
 public:
  explicit SteppingCaller(Activity& activity);
  SteppingCaller(const SteppingCaller&) = delete;
  SteppingCaller& operator=(const SteppingCaller&) = delete;
  ~SteppingCaller();

  void call(Entry entry, const void* arguments) override;

  // The system's code is exempt. False if nothing else was seen.
  bool audit(Isa isa, Findings& findings) const;

 private:
  static void on_step(int signal, siginfo_t* info, void* context);
  bool note(std::uintptr_t address);

  Activity& activity_;
  std::thread::id thread_ = std::this_thread::get_id();
  struct sigaction previous_action_ {};
  // The handler can't allocate, so both have their full size from the start.
  std::vector<std::uintptr_t> hashed_;
  std::vector<std::uintptr_t> addresses_;
  std::size_t steps_without_news_ = 0;
  bool finished_ = false;
};

}  // namespace benchjit::driver
