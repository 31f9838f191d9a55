// Calls a function of a shared library with the arguments that its list names, by the System V ABI.
#include <algorithm>
#include <array>
#include <bit>

#include "benchjit/emit/generator.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/function_call.hpp"
#include "driver/harness/symbols.hpp"

namespace benchjit::driver {
namespace {

enum class Use : std::uint8_t { one_checked_call, all_calls };

// An entry that takes the array of the tensors' addresses. It keeps nothing in a register across a call, and leaves
// alone those that the function should keep, so whatever the function does to them reaches the checker.
class ListAdapter : private Xbyak::CodeGenerator {
 public:
  ListAdapter(const void* function, const FunctionCall& call, Use use)
      : Xbyak::CodeGenerator(4096, Xbyak::DontSetProtectRWE),
        is_checked_(use == Use::one_checked_call),
        is_looped_(!is_checked_ && call.count > 1) {
    const auto floats = static_cast<std::size_t>(
        std::ranges::count_if(call.arguments, [](const auto& each) { return std::holds_alternative<float>(each); }));
    const bool fits_registers =
        floats <= float_registers && call.arguments.size() - floats <= integer_registers_.size();
    if (call.count == 0) {
      ret();
    } else if (!is_looped_ && !call.returned && fits_registers) {
      mov(r10, rdi);
      pass(call);
      mov(r11, reinterpret_cast<std::uintptr_t>(function));
      jmp(r11);
    } else {
      call_from_frame(function, call);
    }
  }

  Code code() const { return {{}, {getCode(), getSize()}}; }

 private:
  static constexpr std::size_t float_registers = 8;

  // Arguments on the stack come first. With the return address, the frame leaves rsp's alignment as it was.
  static constexpr std::uint32_t tensors_offset = 8 * max_listed_arguments;
  static constexpr std::uint32_t row_offset = tensors_offset + 8;
  static constexpr std::uint32_t frame_bytes = tensors_offset + 56;

  void call_from_frame(const void* function, const FunctionCall& planned) {
    sub(rsp, frame_bytes);
    mov(qword[rsp + tensors_offset], rdi);
    mov(qword[rsp + row_offset], 0);
    mov(r10, rdi);
    // The checker looks for writes to the stack words above our return address. They are copied above the function's
    // own return address and back again, so that a function that overwrites its caller's stack is caught.
    if (is_checked_) copy_words(0, frame_bytes + 8, 0);
    const Xbyak::Label next_row = L();
    const std::size_t on_stack = pass(planned);
    mov(r11, reinterpret_cast<std::uintptr_t>(function));
    call(r11);
    if (is_checked_) copy_words(frame_bytes + 8, 0, on_stack);
    mov(r10, qword[rsp + tensors_offset]);
    if (planned.returned) store(*planned.returned);
    if (is_looped_) {
      mov(rax, qword[rsp + row_offset]);
      inc(rax);
      mov(qword[rsp + row_offset], rax);
      mov(rcx, static_cast<std::uint64_t>(planned.count));
      cmp(rax, rcx);
      jb(next_row, T_NEAR);
    }
    add(rsp, frame_bytes);
    ret();
  }

  void copy_words(std::uint32_t to, std::uint32_t from, std::size_t first) {
    for (std::size_t word = first; word < max_listed_arguments; ++word) {
      mov(r11, qword[rsp + from + 8 * word]);
      mov(qword[rsp + to + 8 * word], r11);
    }
  }

  // r10 holds the array of addresses.
  void load(const Xbyak::Reg64& to, FunctionCall::Address address) {
    const Xbyak::Address tensor = qword[r10 + address.place * sizeof(void*)];
    if (!is_looped_ || address.step_bytes == 0) return mov(to, tensor);
    load(to, address.step_bytes);
    imul(to, qword[rsp + row_offset]);
    add(to, tensor);
  }

  void load(const Xbyak::Reg64& to, std::int64_t value) { mov(to, static_cast<std::uint64_t>(value)); }
  void load(const Xbyak::Reg64& to, float value) { mov(to, std::bit_cast<std::uint32_t>(value)); }

  // Returns how many are on the stack.
  std::size_t pass(const FunctionCall& planned) {
    std::size_t integers = 0;
    std::size_t floats = 0;
    std::size_t on_stack = 0;
    for (const auto& argument : planned.arguments) {
      const bool is_float = std::holds_alternative<float>(argument);
      const bool has_integer_register = !is_float && integers < integer_registers_.size();
      const Xbyak::Reg64 to = has_integer_register ? integer_registers_[integers++] : rax;
      std::visit([&, this](auto value) { this->load(to, value); }, argument);
      if (is_float && floats < float_registers) {
        movd(Xbyak::Xmm(static_cast<int>(floats++)), eax);
      } else if (!has_integer_register) {
        mov(qword[rsp + 8 * on_stack++], rax);
      }
    }
    return on_stack;
  }

  void store(const FunctionCall::Returned& returned) {
    load(rcx, returned.address);
    if (returned.type == DataType::f32) return movss(dword[rcx], xmm0);
    if (returned.type == DataType::s32) return mov(dword[rcx], eax);
    mov(byte[rcx], al);
  }

  const std::array<Xbyak::Reg64, 6> integer_registers_{rdi, rsi, rdx, rcx, r8, r9};
  bool is_checked_;
  bool is_looped_;
};

// A check watches each row's call by itself. The clock sees them all in one loop of generated code.
class ListedKernel final : public Kernel {
 public:
  ListedKernel(const void* function, FunctionCall call, std::string list)
      : call_(std::move(call)),
        list_(std::move(list)),
        one_call_(ListAdapter(function, call_, Use::one_checked_call).code()),
        all_calls_(ListAdapter(function, call_, Use::all_calls).code()) {}

  std::string impl() const override { return list_; }

  void run(const Buffers& buffers, Caller* caller) override {
    if (caller == nullptr) return repeat(buffers, 1);
    Buffers row = buffers;
    for (std::int64_t index = 0; index < call_.count; ++index) {
      const auto seek = [&](FunctionCall::Address at) {
        row.tensors[at.place] = buffers.at(at.place) + index * at.step_bytes;
      };
      for (const auto& argument : call_.arguments) {
        if (const auto* address = std::get_if<FunctionCall::Address>(&argument)) seek(*address);
      }
      if (call_.returned) seek(call_.returned->address);
      caller->call(one_call_.entry(), row.tensors.data());
    }
  }

  void repeat(const Buffers& buffers, std::int64_t count) override {
    for (const Entry entry = all_calls_.entry(); count > 0; --count) entry(buffers.tensors.data());
  }

 private:
  FunctionCall call_;
  std::string list_;
  Code one_call_;
  Code all_calls_;
};

}  // namespace

std::unique_ptr<Kernel> listed_function_kernel(const TensorOperation& operation, const Target& target) {
  std::string list = FunctionName(target.backend.name).arguments;
  FunctionCall call = plan_call(operation, parse_argument_list(list));
  return std::make_unique<ListedKernel>(load_symbol(target.backend.name), std::move(call), std::move(list));
}

}  // namespace benchjit::driver
