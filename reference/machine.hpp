// A model of the registers, the flags and the stack, and of what pushes, pops and calls do to them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace benchjit::reference {

enum class RegisterKind : std::uint8_t { vector, opmask, general };

struct Register {
  RegisterKind kind;
  int index;
  int bytes = 8;

  bool operator==(const Register&) const = default;
};

inline constexpr int stack_pointer = 4;

struct RegisterFile {
  int vectors;
  int vector_bytes;
  int opmasks;

  bool has(const Register& reg) const;
  // Every register but rsp, each at its full width.
  std::vector<Register> all() const;
};

// A machine's state is 64-bit words: 32 vectors of 8, 8 opmasks, 16 general registers in the order of their
// encodings, the flags, and the 8 words from rsp up.
inline constexpr std::size_t words_per_vector = 8;
inline constexpr std::size_t first_opmask_word = 32 * words_per_vector;
inline constexpr std::size_t first_general_word = first_opmask_word + 8;
inline constexpr std::size_t flags_word = first_general_word + 16;
inline constexpr std::size_t first_stack_word = flags_word + 1;
inline constexpr std::size_t state_words = first_stack_word + 8;
using MachineState = std::array<std::uint64_t, state_words>;

// Carry, parity, adjust, zero, sign and overflow. The model has no others.
inline constexpr std::uint64_t status_flags = 0x8d5;

std::size_t first_word(const Register& reg);
inline std::size_t words_in(const Register& reg) { return static_cast<std::size_t>(reg.bytes) / 8; }

enum class Abi : std::uint8_t { system_v, win64 };

enum class Action : std::uint8_t {
  push,
  pop,  // The registers are named as they were pushed.
  // Changes whole registers in a way that loses nothing, so that an earlier fault still shows. Each word of a vector is
  // xored with the pattern, an opmask is inverted, and a general register gains the pattern's low half, with its sign.
  overwrite,
  call,  // Calls a function that changes all that its ABI allows. The named registers must survive.
};

struct Step {
  Action action;
  std::vector<Register> registers;
  std::uint64_t pattern = 0;
  Abi abi = Abi::system_v;
};

using Program = std::vector<Step>;

class Machine {
 public:
  // Empty where any value is right.
  using Word = std::optional<std::uint64_t>;

  Machine(const RegisterFile& file, const MachineState& state);

  void run(const Program& program);
  void forget(const Register& reg) { forget_above(reg, 0); }
  void forget_flags() { words_[flags_word].reset(); }

  const RegisterFile& file() const { return file_; }
  const Word& word(std::size_t index) const { return words_[index]; }

 private:
  Register whole(const Register& reg) const;
  void forget_above(const Register& reg, int bytes);
  void push(const Register& reg);
  void pop(const Register& reg);
  void overwrite(const Register& reg, std::uint64_t pattern);
  void call(Abi abi, const std::vector<Register>& live);

  RegisterFile file_;
  std::array<Word, state_words> words_{};
  std::vector<Word> stack_;
};

}  // namespace benchjit::reference
