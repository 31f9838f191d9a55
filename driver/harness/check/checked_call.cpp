#include "driver/harness/check/checked_call.hpp"

#include <cpuid.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "benchjit/cpu.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<std::string_view, 6> callee_saved{"rbx", "rbp", "r12", "r13", "r14", "r15"};
// No valid address, and a NaN as a float of any size.
constexpr std::uint64_t junk = 0x7ffd7ffb7ff97ff7;

// The assembly below knows these offsets.
struct CallRecord {
  Entry entry;                            // 0
  const void* arguments;                  // 8
  std::uint64_t stack_alignment;          // 16
  bool has_avx;                           // 24
  bool has_avx512;                        // 25
  bool has_xinuse;                        // 26
  std::uint64_t own_rsp = 0;              // 32
  std::uint64_t rsp_before = 0;           // 40
  std::uint64_t rsp_after = 0;            // 48
  std::uint64_t flags = 0;                // 56
  std::uint32_t mxcsr_before = 0;         // 64
  std::uint32_t mxcsr_after = 0;          // 68
  std::uint16_t x87_control_before = 0;   // 72
  std::uint16_t x87_control_after = 0;    // 74
  std::uint16_t x87_status = 0;           // 76
  std::uint32_t state_in_use = 0;         // 80
  std::array<std::uint64_t, 6> saved{};   // 88: junk plus 1 to 6 on entry
  std::array<std::uint64_t, 32> stack{};  // 136: what lies above the return address; junk on entry
};
static_assert(offsetof(CallRecord, own_rsp) == 32 && offsetof(CallRecord, stack) == 136);

// Bits of XINUSE: the upper halves of ymm0-15 and of zmm0-15.
constexpr std::uint32_t upper_halves = 1U << 2 | 1U << 6;

}  // namespace

extern "C" void benchjit_checked_call(void* record);
extern "C" void benchjit_aligned_call(const void* arguments, Entry entry, std::uint64_t stack_alignment);

// After the call no register can be trusted, not even rsp, so the record is found through a thread-local variable.
asm(R"(
  .pushsection .tbss, "awT", @nobits
  .balign 8
benchjit_call_record:
  .zero 8
  .popsection

  .pushsection .text
  .globl benchjit_checked_call
  .type benchjit_checked_call, @function
benchjit_checked_call:
  .irp reg, rbx, rbp, r12, r13, r14, r15
  push %\reg
  .endr
  mov %rdi, %r11
  mov benchjit_call_record@gottpoff(%rip), %rax
  mov %r11, %fs:(%rax)
  mov %rsp, 32(%r11)
  stmxcsr 64(%r11)
  fnstcw 72(%r11)

  and $-64, %rsp
  sub $(1024 - 8), %rsp
  add 16(%r11), %rsp
  mov %rsp, 40(%r11)
  movabs $0x7ffd7ffb7ff97ff7, %rax
  mov %rsp, %rdi
  mov $32, %ecx
  rep stosq

  cmpb $0, 25(%r11)
  je 1f
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  vpbroadcastq %rax, %zmm\n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  kmovq %rax, %k\n
  .endr
1:
  cmpb $0, 24(%r11)
  je 2f
  vzeroupper
2:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups (%rsp), %xmm\n
  .endr
  .irp reg, rcx, rdx, rsi, r8, r9, r10
  mov %rax, %\reg
  .endr
  .irp reg, rbx, rbp, r12, r13, r14, r15
  inc %rax
  mov %rax, %\reg
  .endr
  mov 8(%r11), %rdi
  call *(%r11)

  mov benchjit_call_record@gottpoff(%rip), %r11
  mov %fs:(%r11), %r11
  mov %rsp, 48(%r11)
  mov 40(%r11), %rsp
  pushfq
  popq 56(%r11)
  cld
  mov %rbx, 88(%r11)
  mov %rbp, 96(%r11)
  mov %r12, 104(%r11)
  mov %r13, 112(%r11)
  mov %r14, 120(%r11)
  mov %r15, 128(%r11)
  cmpb $0, 26(%r11)
  je 3f
  mov $1, %ecx
  xgetbv
  mov %eax, 80(%r11)
3:
  cmpb $0, 24(%r11)
  je 4f
  vzeroupper
4:
  mov %rsp, %rsi
  lea 136(%r11), %rdi
  mov $32, %ecx
  rep movsq
  stmxcsr 68(%r11)
  ldmxcsr 64(%r11)
  fnstcw 74(%r11)
  fnclex
  fxam
  fnstsw 76(%r11)
  emms
  fldcw 72(%r11)

  mov 32(%r11), %rsp
  .irp reg, r15, r14, r13, r12, rbp, rbx
  pop %\reg
  .endr
  ret
  .size benchjit_checked_call, . - benchjit_checked_call

  .globl benchjit_aligned_call
  .type benchjit_aligned_call, @function
benchjit_aligned_call:
  push %rbp
  mov %rsp, %rbp
  and $-64, %rsp
  lea -56(%rsp, %rdx), %rsp
  call *%rsi
  leave
  ret
  .size benchjit_aligned_call, . - benchjit_aligned_call
  .popsection
)");

namespace {

CallRecord record_call(Entry entry, const void* arguments, int stack_alignment, bool read_xinuse) {
  CallRecord record{entry,
                    arguments,
                    static_cast<std::uint64_t>(stack_alignment),
                    host_supports(Isa::avx),
                    host_supports(Isa::avx512_core),
                    read_xinuse};
  benchjit_checked_call(&record);
  return record;
}

// Whether XINUSE can detect dirty upper halves here. A CPU is allowed to report any state as in use, and emulators do,
// so it is tried on one clean function and one dirty one.
bool probe_xinuse() {
  unsigned eax = 0;
  unsigned unused = 0;
  if (!host_supports(Isa::avx) || __get_cpuid_count(0xd, 1, &eax, &unused, &unused, &unused) == 0) return false;
  if ((eax & 1U << 2) == 0) return false;
  const Entry dirty = [](const void*) { asm volatile("vcmpps $15, %%ymm0, %%ymm0, %%ymm0" ::: "xmm0"); };
  const Entry clean = [](const void*) { asm volatile("vcmpps $15, %%ymm0, %%ymm0, %%ymm0; vzeroupper" ::: "xmm0"); };
  const auto looks_dirty = [](Entry entry) {
    return (record_call(entry, nullptr, 8, true).state_in_use & upper_halves) != 0;
  };
  return looks_dirty(dirty) && !looks_dirty(clean);
}

}  // namespace

bool can_see_dirty_upper_halves() {
  static const bool can = probe_xinuse();
  return can;
}

void call_with_stack_alignment(Entry entry, const void* arguments, int stack_alignment) {
  benchjit_aligned_call(arguments, entry, static_cast<std::uint64_t>(stack_alignment));
}

void CheckedCaller::call(Entry entry, const void* arguments) {
  const CallRecord record = record_call(entry, arguments, stack_alignment_, can_see_dirty_upper_halves());
  for (std::size_t i = 0; i < callee_saved.size(); ++i) {
    if (record.saved[i] != junk + i + 1) report(fmt::format("callee-saved {} was not restored", callee_saved[i]));
  }
  if (record.rsp_after != record.rsp_before) {
    report(fmt::format("rsp is off by {:+} bytes after the return",
                       static_cast<std::int64_t>(record.rsp_after - record.rsp_before)));
  }
  const auto* overwritten = std::ranges::find_if(record.stack, [](std::uint64_t word) { return word != junk; });
  if (overwritten != record.stack.end()) {
    report(
        fmt::format("the caller's stack was written, at entry rsp + {}", 8 + 8 * (overwritten - record.stack.begin())));
  }
  constexpr std::uint32_t mxcsr_status = 0x3f;
  if (((record.mxcsr_before ^ record.mxcsr_after) & ~mxcsr_status) != 0) {
    report(fmt::format("MXCSR's control bits changed from {:#06x} to {:#06x}", record.mxcsr_before & ~mxcsr_status,
                       record.mxcsr_after & ~mxcsr_status));
  }
  if (record.x87_control_before != record.x87_control_after) report("the x87 control word changed");
  constexpr std::uint16_t x87_class = 0x4500;
  constexpr std::uint16_t x87_empty = 0x4100;
  if ((record.x87_status & x87_class) != x87_empty) report("the x87 stack is not empty, or emms is missing");
  if ((record.flags & 1U << 10) != 0) report("the direction flag was left set");
  if ((record.state_in_use & upper_halves) != 0) report("upper halves were left dirty: vzeroupper is missing");
}

void CheckedCaller::report(const std::string& detail) {
  const std::scoped_lock lock(mutex_);
  // A kernel may call one function many times.
  if (std::ranges::count(findings_.violations, detail, &Violation::detail) == 0) {
    findings_.add_violation(ViolationKind::abi, detail);
  }
}

}  // namespace benchjit::driver
