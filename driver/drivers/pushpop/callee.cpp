// Functions that destroy all that their ABI lets them, for generated code to call.
#include <array>
#include <cstdint>
#include <utility>

#include "driver/drivers/pushpop/kernel.hpp"

extern "C" void benchjit_destroy_legacy();
extern "C" void benchjit_destroy_vex();
extern "C" void benchjit_destroy_evex();

// These overwrite every register that System V lets a callee destroy, and some stack. Each entry falls through to the
// next.
asm(R"(
  .pushsection .text
  .irp name, evex, vex, legacy
  .globl benchjit_destroy_\name
  .hidden benchjit_destroy_\name
  .type benchjit_destroy_\name, @function
  .endr
benchjit_destroy_evex:
  .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  vpxord %xmm\n, %xmm\n, %xmm\n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  kxorq %k\n, %k\n, %k\n
  .endr
benchjit_destroy_vex:
  vzeroupper
benchjit_destroy_legacy:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  pcmpeqd %xmm\n, %xmm\n
  .endr
  .irp n, 1, 2, 3, 4, 5, 6, 7, 8
  movups %xmm0, -16 * \n(%rsp)
  .endr
  .irp reg, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d
  xor %\reg, %\reg
  .endr
  ret
  .popsection
)");

namespace benchjit::driver {
namespace {

// A thread-local, because every register holds data under test, and none is left to pass an address in.
thread_local unsigned call_misalignment = 0;

void note_alignment(const void* rsp_at_call) {
  // Volatile, or the compiler would assume the ABI's alignment and drop the test.
  const volatile auto address = reinterpret_cast<std::uintptr_t>(rsp_at_call);
  if (const unsigned excess = address % 16; excess != 0) call_misalignment = excess;
}

// These realign their own stacks, so that a caller's fault is reported as what it is, and not as a crash.
template <void (*destroy)()>
[[gnu::force_align_arg_pointer]] void system_v_callee() {
  note_alignment(__builtin_dwarf_cfa());
  destroy();
}

template <void (*destroy)()>
[[gnu::ms_abi, gnu::force_align_arg_pointer]] void win64_callee() {
  void* home_space = __builtin_dwarf_cfa();
  note_alignment(home_space);
  for (int word = 0; word < 4; ++word) static_cast<volatile std::uint64_t*>(home_space)[word] = 0;
  destroy();
}

template <void (*destroy)()>
const void* callee_for(emit::Abi abi) {
  return abi == emit::Abi::win64 ? reinterpret_cast<const void*>(&win64_callee<destroy>)
                                 : reinterpret_cast<const void*>(&system_v_callee<destroy>);
}

}  // namespace

emit::Call destructive_call(emit::Abi abi, Isa isa) {
  constexpr std::array by_encoding{callee_for<benchjit_destroy_legacy>, callee_for<benchjit_destroy_vex>,
                                   callee_for<benchjit_destroy_evex>};
  return {abi, by_encoding[static_cast<std::size_t>(info(isa).encoding)](abi)};
}

unsigned take_call_misalignment() { return std::exchange(call_misalignment, 0); }

}  // namespace benchjit::driver
