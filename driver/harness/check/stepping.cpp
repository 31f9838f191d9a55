#include "driver/harness/check/stepping.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>
#include <thread>
#include <vector>

#include "driver/harness/check/code_audit.hpp"
#include "driver/harness/elf_symbols.hpp"

namespace benchjit::driver {

extern "C" void benchjit_stepped_call(const void* arguments, Entry entry);

asm(R"(
  .pushsection .text
  .globl benchjit_stepped_call
  .type benchjit_stepped_call, @function
benchjit_stepped_call:
  push %rax
  pushfq
  orq $0x100, (%rsp)
  popfq
  call *%rsi
  pushfq
  andq $~0x100, (%rsp)
  popfq
  pop %rax
  ret
  .size benchjit_stepped_call, . - benchjit_stepped_call
  .popsection
)");

namespace {

constexpr greg_t trap_flag = 0x100;
constexpr std::size_t most_addresses = 1 << 14;
constexpr std::size_t patience_steps = 1000;

// Stepping a call normally ends after `patience_steps` steps in a row that reach no new instruction. Each process may
// go beyond that by this many steps in all, which its first calls use up. So a problem that runs by itself is followed
// further than it is late in a long run.
std::size_t spare_steps = 150'000;

// With the trap blocked, the next step would be fatal; and a new thread or process would inherit the flag.
bool is_unsafe_system_call(const mcontext_t& machine) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(machine.gregs[REG_RIP]);
  constexpr std::array<greg_t, 5> unsafe{SYS_rt_sigprocmask, SYS_clone, SYS_clone3, SYS_fork, SYS_vfork};
  return bytes[0] == 0x0f && bytes[1] == 0x05 && std::ranges::count(unsafe, machine.gregs[REG_RAX]) != 0;
}

struct AddressRange {
  std::uintptr_t start;
  std::size_t bytes;
};

// The program itself has no name. libmvec isn't among these, since each of its functions needs the ISA in its name.
bool is_system_library(std::string_view path) {
  constexpr auto prefixes =
      std::to_array<std::string_view>({"libc.so", "libm.so", "libpthread.so", "ld-linux", "linux-vdso", "libgomp.so",
                                       "libomp.so", "libgcc_s.so", "libstdc++.so", "libasan.so", "libubsan.so"});
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.empty() || std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

std::vector<AddressRange> system_code() {
  std::vector<AddressRange> ranges;
  const auto add_library = [](dl_phdr_info* library, std::size_t, void* found) {
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || !is_system_library(library->dlpi_name)) continue;
      static_cast<std::vector<AddressRange>*>(found)->push_back(
          {library->dlpi_addr + segment.p_vaddr, segment.p_memsz});
    }
    return 0;
  };
  dl_iterate_phdr(add_library, &ranges);
  return ranges;
}

bool is_within(const std::vector<AddressRange>& ranges, std::uintptr_t address) {
  return std::ranges::any_of(ranges, [&](const AddressRange& range) { return address - range.start < range.bytes; });
}

// Steps the calls made on its own thread. A step takes microseconds, so once a loop has long shown nothing new, the
// rest runs freely.
class SteppingCaller final : public Caller {
 public:
  explicit SteppingCaller(Activity& activity) : activity_(activity), hashed_(2 * most_addresses) {
    addresses_.reserve(most_addresses);
    stepping_caller = this;
    struct sigaction action {};
    action.sa_sigaction = on_step;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGTRAP, &action, &previous_action_);
  }

  SteppingCaller(const SteppingCaller&) = delete;
  SteppingCaller& operator=(const SteppingCaller&) = delete;

  ~SteppingCaller() {
    sigaction(SIGTRAP, &previous_action_, nullptr);
    stepping_caller = nullptr;
  }

  void call(Entry entry, const void* arguments) override {
    if (std::this_thread::get_id() != thread_ || finished_) return entry(arguments);
    benchjit_stepped_call(arguments, entry);
  }

  bool audit(Isa isa, Findings& findings) const {
    const std::vector<AddressRange> exempt = system_code();
    bool saw_any = false;
    for (const std::uintptr_t address : addresses_) {
      if (is_within(exempt, address)) continue;
      saw_any = true;
      // The decoder reads no further than the instruction goes.
      const Instructions bytes(reinterpret_cast<const std::uint8_t*>(address), 15);
      const std::optional<std::string> objection = objection_to_compiled(bytes, isa);
      if (!objection) continue;
      const std::optional<CodeLocation> location = locate_code(address);
      findings.add_violation(
          ViolationKind::isa,
          fmt::format("`{}` {} {}", first_instruction(bytes),
                      location ? "at " + location_text(*location) : "in generated code", *objection));
      if (findings.violations.size() == Findings::max_shown) break;
    }
    return saw_any;
  }

 private:
  static void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    SteppingCaller& caller = *stepping_caller;
    caller.activity_.beat();
    caller.finished_ =
        !caller.note(static_cast<std::uintptr_t>(machine.gregs[REG_RIP])) || is_unsafe_system_call(machine);
    if (caller.finished_) machine.gregs[REG_EFL] &= ~trap_flag;
  }

  // Returns whether to go on.
  bool note(std::uintptr_t address) {
    std::size_t place = address * 0x9e3779b97f4a7c15 >> 32;
    while (hashed_[place %= hashed_.size()] != 0 && hashed_[place] != address) ++place;
    if (hashed_[place] == 0) {
      hashed_[place] = address;
      addresses_.push_back(address);
      steps_without_news_ = 0;
      return addresses_.size() < most_addresses;
    }
    if (++steps_without_news_ < patience_steps) return true;
    if (spare_steps == 0) return false;
    --spare_steps;
    return true;
  }

  static inline SteppingCaller* stepping_caller = nullptr;

  Activity& activity_;
  std::thread::id thread_ = std::this_thread::get_id();
  struct sigaction previous_action_ {};
  // The handler can't allocate, so both have their full size from the start.
  std::vector<std::uintptr_t> hashed_;
  std::vector<std::uintptr_t> addresses_;
  std::size_t steps_without_news_ = 0;
  bool finished_ = false;
};

}  // namespace

bool is_system_code(const void* address) { return is_within(system_code(), reinterpret_cast<std::uintptr_t>(address)); }

bool audit_by_stepping(const std::function<void(Caller&)>& calls, Isa isa, Activity& activity, Findings& findings) {
  SteppingCaller caller(activity);
  calls(caller);
  return caller.audit(isa, findings);
}

}  // namespace benchjit::driver
