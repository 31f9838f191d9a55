// A fatal signal: what its handler can record, and what that means. All of it may lie in shared memory.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "driver/model/result.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Cut to fit.
template <std::size_t size>
struct FixedText {
  std::array<char, size> letters{};

  void assign(std::string_view text) { letters[text.copy(letters.data(), size - 1)] = '\0'; }
  const char* c_str() const { return letters.data(); }
  bool empty() const { return letters[0] == '\0'; }
};

// A tensor, or the scratch.
struct Region {
  FixedText<48> name;
  std::uintptr_t start;
  std::size_t bytes;
};

struct Fault {
  enum class Access : std::uint8_t { reading, writing, jumping };

  int signal = 0;
  int code = 0;
  std::uintptr_t address = 0;
  Access access = Access::reading;
  bool stack_is_full = false;
  std::array<std::uint8_t, 15> instruction{};
  std::size_t instruction_bytes = 0;  // As many as could be read.
  // The instruction is `offset` bytes into one of the kernel's generated functions, or else a file, or else memory.
  std::optional<std::size_t> function;
  FixedText<4096> file;
  std::uintptr_t offset = 0;

  // In the handler. `functions` are those of the kernel that is running.
  void record(const siginfo_t& info, const ucontext_t& context, std::span<const Instructions> functions);

  Violation explain(std::span<const Region> regions) const;
};

// `SIGSEGV`.
std::string signal_text(int signal);

}  // namespace benchjit::driver
