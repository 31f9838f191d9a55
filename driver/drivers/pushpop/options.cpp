#include "driver/drivers/pushpop/options.hpp"

#include "driver/drivers/pushpop/trial.hpp"
#include "driver/model/fields.hpp"

namespace benchjit::driver {
namespace {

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

  std::string descriptor() const { return sets->text; }
  std::unique_ptr<Trial> start(TrialContext& context) const { return std::make_unique<PushpopTrial>(*this, context); }
};

}  // namespace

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
