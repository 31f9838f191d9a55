#include "driver/drivers/tail/kernel.hpp"

#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"

namespace benchjit::driver {
namespace {

class TailGenerator : public emit::Generator {
 public:
  TailGenerator(Isa isa, const TailSpec& spec)
      : Generator(isa), spec_(spec), shape_{spec.result_type(), widest(spec.type).bytes} {}

  Code generate() {
    const emit::Gpr arguments = begin_function();
    const emit::Gpr src = gpr();
    const emit::Gpr dst = gpr();
    mov(src, ptr[arguments]);
    mov(dst, ptr[arguments + sizeof(void*)]);
    if (spec_.copies()) {
      for_each_vector([&](const emit::Gpr& offset, int count) {
        emit::store(dst + offset, emit::load(*this, shape_, src + offset, count), count);
      });
    } else {
      emit::store(dst, reduced(spec_.operation == TailOperation::sum ? emit::Binary::add : emit::Binary::max, src), 1);
    }
    return end_function();
  }

  std::string impl() const {
    if (emit::tail_strategy(isa().isa, bytes_of(spec_.type)) == emit::TailStrategy::pieces) return "pieces";
    return emit::uses_mask(isa().isa, spec_.type, tail()) ? "hardware_mask" : "hardware_mask:not_needed";
  }

 private:
  int tail() const { return spec_.count % shape_.lanes(); }

  template <class Step>
  void for_each_vector(const Step& step) {
    const auto bytes = [&](int count) { return static_cast<std::uint32_t>(count * bytes_of(spec_.type)); };
    const emit::Gpr offset = gpr();
    xor_(offset, offset);
    if (spec_.count >= shape_.lanes()) {
      const Xbyak::Label top = L();
      step(offset, shape_.lanes());
      add(offset, bytes(shape_.lanes()));
      cmp(offset, bytes(spec_.count - tail()));
      jb(top);
    }
    if (tail() > 0) step(offset, tail());
  }

  emit::Vec reduced(emit::Binary operation, const emit::Gpr& src) {
    const std::uint64_t neutral = emit::neutral_bits(operation, shape_.type);
    emit::Vec total = emit::load(*this, shape_, src, 0, neutral);
    for_each_vector([&](const emit::Gpr& offset, int count) {
      const emit::Vec values = emit::load_as(*this, shape_, spec_.type, src + offset, count);
      emit::fill_dead_lanes(values, count, neutral);
      emit::compute(operation, total, total, values);
    });
    emit::reduce_lanes(operation, total, total);
    return total;
  }

  TailSpec spec_;
  emit::VecShape shape_;
};

}  // namespace

std::unique_ptr<Kernel> generate_tail(Isa isa, const TailSpec& spec) {
  TailGenerator generator(isa, spec);
  return std::make_unique<FunctionKernel>(generator.generate(), generator.impl());
}

}  // namespace benchjit::driver
