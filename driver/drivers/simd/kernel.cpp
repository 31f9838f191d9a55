// The kernel of --simd, which applies one verb to its inputs, a group of registers at a time.
#include <fmt/format.h>

#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/simd/plan.hpp"

namespace benchjit::driver {
namespace {

using Claims = std::vector<emit::RegisterPool::Claim>;

void claim_the_rest(emit::RegisterPool& pool, Claims& claims) {
  for (int left = pool.free_count(); left > 0; --left) claims.push_back(pool.take());
}

// The generated function handles one group's worth of elements.
class SimdGenerator : public emit::Generator {
 public:
  SimdGenerator(Isa isa, const SimdSpec& spec, const SimdPlan& plan) : Generator(isa), spec_(spec), plan_(plan) {}

  Code generate() {
    const emit::Gpr arguments = begin_function();
    take_registers();
    for (std::size_t tensor = 0; tensor < simd_pointers.size(); ++tensor) {
      mov(pointer(tensor), ptr[tensor_address(arguments, tensor)]);
    }
    emit_experiment(*this, arguments,
                    {.state_before = simd_state_before,
                     .state_after = simd_state_after,
                     .spared = simd_pointers,
                     .counter = arguments,
                     .watched = [&] { run_each_form(); },
                     .before_rounds = [&] { load_operands(0); },
                     .round = [&] { apply(plan_.forms[0]); }});
    return end_function();
  }

  std::string impl() {
    const std::vector<emit::Vec>& parts = groups_[0].parts();
    return fmt::format("{}:{}_{:.3}{}", detours().emulated ? "emulated" : "native", parts.size(), parts[0].toString(),
                       detours().borrowed ? ":borrowed" : "");
  }

 private:
  static Xbyak::Reg64 pointer(std::size_t tensor) { return Xbyak::Reg64(simd_pointers[tensor].index); }
  Xbyak::RegExp row(std::size_t tensor, std::size_t index) const { return pointer(tensor) + index * spec_.row_bytes(); }

  void take_registers() {
    for (int index = 0; index < plan_.first_register; ++index) bystanders_.push_back(vector_pool().take());
    for (int group = 0; group < plan_.groups; ++group) groups_.emplace_back(*this, plan_.shape);
    if (spec_.pressure == Pressure::none) return bystanders_.clear();
    for (emit::RegisterPool* pool : {&vector_pool(), &opmask_pool(), &general_pool()}) {
      claim_the_rest(*pool, bystanders_);
    }
  }

  emit::GroupSource operand(const SimdForm& form, std::size_t index) {
    if (form.groups[index] == in_memory) return ptr[pointer(index)];
    return groups_[static_cast<std::size_t>(form.groups[index])];
  }

  // `dst` is loaded with the junk in the output, so that the last form's result can't hide a verb that writes nothing.
  void load_operands(std::size_t form) {
    emit::load(groups_[0], row(simd_dst, form), plan_.shape.width);
    for (std::size_t index = 0; index < plan_.inputs; ++index) {
      const emit::GroupSource source = operand(plan_.forms[form], index);
      if (source.group() != nullptr) emit::load(*source.group(), pointer(spec_.input_of(index)), plan_.shape.width);
    }
  }

  void apply(const SimdForm& form) {
    spec_.operation->emit({groups_[0], operand(form, 0), operand(form, 1), operand(form, 2), form.shift});
  }

  void run_each_form() {
    for (std::size_t number = 0; number < plan_.forms.size(); ++number) {
      const SimdForm& form = plan_.forms[number];
      load_operands(number);
      apply(form);
      emit::store(row(simd_dst, number), groups_[0], plan_.shape.width);
      for (std::size_t index = 0; index < plan_.inputs; ++index) {
        if (!plan_.keeps(form, index)) continue;
        emit::store(row(simd_operands_after, number * plan_.inputs + index), *operand(form, index).group(),
                    plan_.shape.width);
      }
    }
  }

  const SimdSpec& spec_;
  const SimdPlan& plan_;
  std::vector<emit::Group> groups_;
  Claims bystanders_;
};

class SimdKernel final : public ExperimentKernel {
 public:
  SimdKernel(Code code, std::string impl, const SimdSpec& spec, const SimdPlan& plan)
      : ExperimentKernel(std::move(code), std::move(impl), 8),
        row_bytes_(spec.row_bytes()),
        vector_bytes_(row_bytes_ / simd_elements * static_cast<std::size_t>(plan.shape.width)),
        inputs_(plan.inputs) {}

 private:
  // Calls the function once for each group of elements. A loop inside it would hide what the verb does to the flags.
  void watch(const Buffers& buffers, Caller* caller) override {
    ExperimentArguments arguments{buffers.tensors, 0};
    for (std::size_t offset = 0; offset < row_bytes_; offset += vector_bytes_) {
      for (std::size_t input = 0; input < inputs_; ++input) arguments.tensors[input] = buffers.at(input) + offset;
      arguments.tensors[simd_dst] = buffers.at(simd_dst) + offset;
      if (inputs_ > 0) arguments.tensors[simd_operands_after] = buffers.at(simd_operands_after) + offset;
      call(arguments, caller);
    }
  }

  std::size_t row_bytes_;
  std::size_t vector_bytes_;
  std::size_t inputs_;
};

}  // namespace

std::unique_ptr<Kernel> generate_simd(Isa isa, const SimdSpec& spec, const SimdPlan& plan) {
  SimdGenerator generator(isa, spec, plan);
  Code code = generator.generate();
  return std::make_unique<SimdKernel>(std::move(code), generator.impl(), spec, plan);
}

}  // namespace benchjit::driver
