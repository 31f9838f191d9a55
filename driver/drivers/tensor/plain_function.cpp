// Calls a plain function of a shared library as a forward eltwise kernel.
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "benchjit/emit/generator.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/symbols.hpp"
#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

struct PlainArguments {
  const void* x;
  void* y;
  std::size_t count;  // Of elements: a whole number of the function's vectors, and not 0.
};

int lanes_of(Prototype prototype) {
  switch (prototype) {
    case Prototype::xmm: return 4;
    case Prototype::ymm: return 8;
    case Prototype::zmm: return 16;
    default: return 1;
  }
}

// Under a check, the loop keeps nothing in a register across a call. Whatever the function does to those that it
// should keep then reaches the checker, and can't derail the loop first.
enum class Counter : std::uint8_t { on_stack, in_register };

// An entry that takes PlainArguments.
class Adapter : private Xbyak::CodeGenerator {
 public:
  Adapter(const void* function, Prototype prototype, Counter counter)
      : Xbyak::CodeGenerator(512, Xbyak::DontSetProtectRWE), function_(reinterpret_cast<std::uintptr_t>(function)) {
    if (prototype == Prototype::array) {
      pass_arrays();
    } else {
      call_for_each(lanes_of(prototype), counter);
    }
  }

  Code code() const { return {{}, {getCode(), getSize()}}; }

 private:
  void pass_arrays() {
    mov(rsi, ptr[rdi + offsetof(PlainArguments, y)]);
    mov(rdx, ptr[rdi + offsetof(PlainArguments, count)]);
    mov(rdi, ptr[rdi + offsetof(PlainArguments, x)]);
    mov(rax, function_);
    jmp(rax);
  }

  void call_for_each(int lanes, Counter counter) {
    const Xbyak::Xmm value = emit::vector_register(0, 4 * lanes);
    const Xbyak::Address on_stack = qword[rsp];
    const Xbyak::Address arguments = qword[rsp + 8];
    const Xbyak::Operand& index = counter == Counter::on_stack ? static_cast<const Xbyak::Operand&>(on_stack) : rbx;
    const auto element = [&](std::size_t array) {
      mov(rdi, arguments);
      mov(rcx, index);
      mov(rax, ptr[rdi + array]);
      return ptr[rax + rcx * 4];
    };
    const auto move = [&](const auto& to, const auto& from) {
      if (lanes == 1) return movss(to, from);
      if (lanes == 4) return movups(to, from);
      vmovups(to, from);
    };
    push(rbx);
    push(rdi);
    push(0);
    mov(index, 0);
    const Xbyak::Label top = L();
    move(value, element(offsetof(PlainArguments, x)));
    mov(rax, function_);
    call(rax);
    move(element(offsetof(PlainArguments, y)), value);
    add(rcx, static_cast<std::uint32_t>(lanes));
    mov(index, rcx);
    cmp(rcx, ptr[rdi + offsetof(PlainArguments, count)]);
    jb(top);
    if (lanes > 4) vzeroupper();
    if (counter == Counter::in_register) mov(rbx, ptr[rsp + 16]);
    add(rsp, 24);
    ret();
  }

  std::uintptr_t function_;
};

class PlainKernel final : public Kernel {
 public:
  PlainKernel(const TensorOperation& operation, const void* function, Prototype prototype)
      : prototype_(prototype),
        src_(operation.place_of(Arg::src)),
        dst_(operation.place_of(Arg::dst)),
        count_(static_cast<std::size_t>(to_reference(operation.desc_of(Arg::src)).size())),
        checked_(Adapter(function, prototype, Counter::on_stack).code()),
        timed_(Adapter(function, prototype, Counter::in_register).code()) {}

  std::string impl() const override { return std::string(name_in(prototype_names, prototype_)); }

  void run(const Buffers& buffers, Caller* caller) override {
    const auto call = [&](const PlainArguments& arguments) {
      if (caller != nullptr) return caller->call(checked_.entry(), &arguments);
      timed_.entry()(&arguments);
    };
    const auto lanes = static_cast<std::size_t>(lanes_of(prototype_));
    const std::size_t tail = count_ % lanes;
    const std::size_t whole = count_ - tail;
    if (whole != 0) call({buffers.at(src_), buffers.at(dst_), whole});
    if (tail == 0) return;
    std::array<float, 16> last{};
    last.fill(buffers.at<float>(src_)[whole]);
    std::memcpy(last.data(), buffers.at<float>(src_) + whole, tail * sizeof(float));
    call({last.data(), last.data(), lanes});
    std::memcpy(buffers.at<float>(dst_) + whole, last.data(), tail * sizeof(float));
  }

 private:
  Prototype prototype_;
  std::size_t src_;
  std::size_t dst_;
  std::size_t count_;
  Code checked_;
  Code timed_;
};

}  // namespace

std::unique_ptr<Kernel> plain_function_kernel(const TensorOperation& operation, const Target& target) {
  if (operation.signature().driver != BENCHJIT_DRIVER_ELTWISE || operation.is_backward()) {
    throw Declined(
        "a plain function serves forward --eltwise alone, unless it has an argument list, as in LIB:SYMBOL(dst,src,n)");
  }
  if (!operation.attributes().empty()) throw Declined("a plain function takes no attributes");
  if (operation.has_views()) throw Declined("a plain function knows nothing of strides");
  const TensorDesc& src = operation.desc_of(Arg::src);
  if (const reference::Layout layout = to_reference(src); layout.size() != layout.elements()) {
    throw Declined("a plain function knows nothing of a layout's padding");
  }
  const std::string_view signature = name_in(prototype_names, target.prototype);
  if (target.prototype != Prototype::array && src.type != DataType::f32) {
    throw Declined(fmt::format("--signature={} is for f32", signature));
  }
  if (4 * lanes_of(target.prototype) > info(target.isa).vector_bytes) {
    throw Declined(fmt::format("{} has no {} registers", name(target.isa), signature));
  }
  return std::make_unique<PlainKernel>(operation, load_symbol(target.backend.name), target.prototype);
}

}  // namespace benchjit::driver
