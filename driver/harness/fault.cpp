#include "driver/harness/fault.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "driver/base/text.hpp"
#include "driver/harness/check/code_audit.hpp"
#include "driver/harness/elf_symbols.hpp"
#include "driver/harness/guarded_buffer.hpp"

namespace benchjit::driver {
namespace {

constexpr std::uintptr_t page_bytes = 4096;

// Copies as many bytes as are mapped. A system call fails where a load would fault.
std::size_t copy_if_mapped(std::uintptr_t address, std::span<std::uint8_t> to) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return 0;
  std::size_t count = 0;
  while (count < to.size() && write(ends[1], reinterpret_cast<void*>(address + count), 1) == 1 &&
         read(ends[0], &to[count], 1) == 1) {
    ++count;
  }
  return count;
}

Violation explain_protection_fault(std::span<const Region> regions) {
  const bool misaligned = std::ranges::any_of(regions, [](const Region& region) { return region.start % 64 != 0; });
  return {misaligned ? ViolationKind::memory : ViolationKind::crash,
          fmt::format(": a protection fault, as from an aligned access to {} or a wild pointer",
                      misaligned ? "these misaligned tensors" : "a misaligned address")};
}

// The detail continues the signal's name.
Violation explain_page_fault(const Fault& fault, std::span<const Region> regions) {
  const std::uintptr_t address = fault.address;
  const std::string_view pointer = address < page_bytes ? "a null pointer" : "a wild pointer";
  if (fault.access == Fault::Access::jumping) {
    return {ViolationKind::crash, fmt::format(" jumping to address {:#x}: {}", address, pointer)};
  }
  if (fault.stack_is_full) return {ViolationKind::crash, ": a stack overflow"};

  const std::string_view access = fault.access == Fault::Access::writing ? "writing" : "reading";
  const auto distance = [&](const Region& region) {
    if (address < region.start) return region.start - address;
    return std::max(address + 1 - region.start, region.bytes) - region.bytes;
  };
  const auto nearest = std::ranges::min_element(regions, {}, distance);
  if (nearest == regions.end() || distance(*nearest) > guard_bytes) {
    return {ViolationKind::crash, fmt::format(" {} address {:#x}: {}", access, address, pointer)};
  }
  if (distance(*nearest) == 0) {
    return {ViolationKind::memory, fmt::format(" {} the input {}, at byte {} of its {}", access, nearest->name.c_str(),
                                               address - nearest->start, nearest->bytes)};
  }
  return {ViolationKind::memory, fmt::format(" {} {} {} of {} ({} bytes)", access, counted(distance(*nearest), "byte"),
                                             address < nearest->start ? "before the start" : "past the end",
                                             nearest->name.c_str(), nearest->bytes)};
}

std::string culprit_text(const Fault& fault) {
  if (fault.instruction_bytes == 0) return "";
  const std::string instruction = first_instruction(std::span(fault.instruction).first(fault.instruction_bytes));
  if (fault.function) {
    return fmt::format(", by `{}` at +{:#x} in generated function {}", instruction, fault.offset, *fault.function);
  }
  if (fault.file.empty()) return fmt::format(", by `{}` in generated code", instruction);
  return fmt::format(", by `{}` at {}", instruction, location_text({fault.file.c_str(), fault.offset}));
}

}  // namespace

std::string signal_text(int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  return abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
}

void Fault::record(const siginfo_t& info, const ucontext_t& context, std::span<const Instructions> functions) {
  const auto value_of = [&](int reg) { return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[reg]); };
  signal = info.si_signo;
  code = info.si_code;
  // A signal that was sent, as by abort, stops inside the C library. That address would tell the user nothing.
  if (code <= 0) return;
  address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  const std::uintptr_t at = value_of(REG_RIP);
  constexpr std::uintptr_t write_bit = 2;
  if ((value_of(REG_ERR) & write_bit) != 0) access = Access::writing;
  if (address == at) access = Access::jumping;
  // Either a push has just crossed the stack's end, or a frame already lies past it.
  std::array<std::uint8_t, 1> top{};
  const std::uintptr_t rsp = value_of(REG_RSP);
  constexpr std::uintptr_t largest_frame = std::uintptr_t{1} << 32;
  stack_is_full = rsp - address <= page_bytes || (address - rsp < largest_frame && copy_if_mapped(rsp, top) == 0);

  instruction_bytes = copy_if_mapped(at, instruction);
  for (std::size_t index = 0; index < functions.size(); ++index) {
    offset = at - reinterpret_cast<std::uintptr_t>(functions[index].data());
    if (offset >= functions[index].size()) continue;
    function = index;
    return;
  }
  if (const std::optional<CodeLocation> location = locate_code(at)) {
    file.assign(location->file);
    offset = location->offset;
  }
}

Violation Fault::explain(std::span<const Region> regions) const {
  Violation violation{ViolationKind::crash, fmt::format(" ({})", strsignal(signal))};
  if ((signal == SIGSEGV || signal == SIGBUS) && code > 0) {
    violation = code == SI_KERNEL ? explain_protection_fault(regions) : explain_page_fault(*this, regions);
  }
  violation.detail = signal_text(signal) + violation.detail + culprit_text(*this);
  return violation;
}

}  // namespace benchjit::driver
