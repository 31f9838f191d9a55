// --pushpop: its options, and how a problem is run and checked.
#include <fmt/format.h>

#include <array>
#include <map>
#include <memory>

#include "driver/base/values.hpp"
#include "driver/drivers/modelled/entries.hpp"
#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/drivers/pushpop/kernel.hpp"
#include "driver/model/fields.hpp"

namespace benchjit::driver {
namespace {

using reference::MachineState;

constexpr auto style_names = std::to_array<Choice<Style>>(
    {{"list", Style::list}, {"each", Style::each}, {"scope", Style::scope}, {"naive", Style::naive}});
constexpr auto body_names =
    std::to_array<Choice<Body>>({{"clobber", Body::clobber}, {"sysv", Body::sysv}, {"win64", Body::win64}});

class PushpopTrial final : public ModelledTrial {
 public:
  PushpopTrial(PushpopSpec spec, const TrialContext& context) : spec_(std::move(spec)), seed_(context.seed) {}

  std::vector<Tensor> tensors() const override {
    return {state_tensor("registers", 1, Role::input), state_tensor("registers_after", 17, Role::output)};
  }

  std::unique_ptr<Kernel> create(const Target& target) override {
    const reference::RegisterFile file = register_file(target.isa);
    for (const RegisterSet& frame : spec_.sets->frames) {
      for (const reference::Register& reg : frame.on(file)) {
        if (!file.has(reg)) throw Declined(fmt::format("{} has no {}", name(target.isa), to_xbyak(reg).toString()));
      }
    }
    programs_[target.isa] = make_program(*spec_.sets, spec_.body, file, seed_);
    return ModelledTrial::create(target);
  }

  std::unique_ptr<Kernel> generate(Isa isa) const override {
    emit::Generator generator(isa);
    return std::make_unique<ExperimentKernel>(
        generate_pushpop(generator, *spec_.saver(spec_.style, generator), programs_.at(isa)),
        std::string(name_in(style_names, spec_.style)), spec_.stack_alignment);
  }

  void model(Isa isa, const Buffers& buffers) const override {
    write_state(expected(isa, buffers), *buffers.at<MachineState>(pushpop_after));
  }

  void fill(const Pass& pass, const Buffers& buffers) override {
    fill_state(pass, *buffers.at<MachineState>(pushpop_before));
    take_call_misalignment();  // One that no check collected belongs to an earlier kernel.
  }

  void verify(const Pass& /*pass*/, const Target& target, const Buffers& buffers, Findings& findings) override {
    verify_state(expected(target.isa, buffers), *buffers.at<MachineState>(pushpop_before),
                 *buffers.at<MachineState>(pushpop_after), findings);
    if (const unsigned excess = take_call_misalignment(); excess != 0) {
      findings.add_violation(ViolationKind::abi, fmt::format("rsp was {} past a multiple of 16 at a call", excess));
    }
  }

  int stack_alignment(const Pass& /*pass*/) const override { return spec_.stack_alignment; }
  bool streams_tensors() const override { return false; }

 private:
  reference::Machine expected(Isa isa, const Buffers& buffers) const {
    reference::Machine machine(register_file(isa), *buffers.at<MachineState>(pushpop_before));
    machine.run(programs_.at(isa));
    if (spec_.style == Style::naive) machine.forget_flags();
    return machine;
  }

  PushpopSpec spec_;
  std::uint64_t seed_;
  std::map<Isa, reference::Program> programs_;  // Of the ISAs that have a kernel.
};

// A call leaves rsp 8 past a multiple of 16.
constexpr auto entry_alignments = std::to_array<Choice<int>>({{"8", 8}, {"24", 24}, {"40", 40}, {"56", 56}});

struct PushpopProblem : PushpopSpec {
  static constexpr std::string_view driver = "pushpop";

  static std::vector<Field<PushpopProblem>> fields() {
    return {
        choice_field<PushpopProblem>(
            {"style", "STYLE", "list",
             "One push for the set, one for each register, a scope guard, or the customary baseline."},
            &PushpopSpec::style, style_names),
        choice_field<PushpopProblem>(
            {"body", "BODY", "clobber",
             "Overwrite the saved registers, or call a function that destroys all that its ABI allows."},
            &PushpopSpec::body, body_names),
        choice_field<PushpopProblem>(
            {"align", "N", "8,24,40,56", "rsp modulo 64 on entry, which the generator isn't told."},
            &PushpopSpec::stack_alignment, entry_alignments),
    };
  }

  static std::vector<PushpopProblem> parse(std::string_view text) {
    std::vector<PushpopProblem> problems(1);
    problems[0].sets = std::make_shared<const PushpopDescriptor>(parse_pushpop_descriptor(text));
    return problems;
  }

  static std::string draw(Chance& chance) { return fmt::format("random:{}", 1 + chance.sizes(1).front() % 500); }

  std::string descriptor() const { return sets->text; }
};

}  // namespace

std::uint64_t PushpopSpec::work() const {
  return sizeof(MachineState) * (2 + sets->frames.size() + static_cast<std::size_t>(sets->random_steps));
}

std::unique_ptr<Trial> PushpopSpec::start(TrialContext& context) const {
  return std::make_unique<PushpopTrial>(*this, context);
}

DriverEntry pushpop_entry() {
  return {PushpopProblem::driver,
          "Push and pop of vector, opmask and general registers",
          "A set such as xmm0-3+zmm31+k1-7+rbx, or random:N. vmm is the widest vector, all is every register but rsp, "
          "and / nests frames.",
          {"--pushpop --isa=all all vmm0-7/xmm3+rbx", "--pushpop --style=each,scope --body=sysv,win64 random:200",
           "--pushpop --mode=F --style=list,naive vmm0-15"},
          FieldDriver<PushpopProblem>::create};
}

}  // namespace benchjit::driver
