#include "driver/drivers/pushpop/options.hpp"

#include "driver/drivers/pushpop/trial.hpp"
#include "driver/model/list_option.hpp"

namespace benchjit::driver {
namespace {

// A call leaves rsp 8 past a multiple of 16.
constexpr std::array<Choice<int>, 4> entry_alignments{{{"8", 8}, {"24", 24}, {"40", 40}, {"56", 56}}};

class PushpopDriver final : public Driver {
 public:
  std::vector<Option> options() override {
    return {
        choice_list_option({"style", "STYLE", "list",
                            "One push for the set, one for each register, a scope guard, or the customary baseline."},
                           styles_, style_names),
        choice_list_option({"body", "BODY", "clobber",
                            "Overwrite the saved registers, or call a function that destroys all that its ABI allows."},
                           bodies_, body_names),
        choice_list_option({"align", "N", "8,24,40,56", "rsp modulo 64 on entry, which the generator isn't told."},
                           alignments_, entry_alignments),
    };
  }

  void expand(std::string_view text, const ProblemSink& sink) const override {
    const auto descriptor = std::make_shared<const PushpopDescriptor>(parse_pushpop_descriptor(text));
    for (const Style style : styles_) {
      for (const Body body : bodies_) {
        for (const int alignment : alignments_) {
          sink(std::make_unique<ToolkitProblem<PushpopSpec, PushpopTrial>>(
              PushpopSpec{descriptor, style, body, alignment}));
        }
      }
    }
  }

 private:
  std::vector<Style> styles_;
  std::vector<Body> bodies_;
  std::vector<int> alignments_;
};

}  // namespace

DriverEntry pushpop_entry() {
  return {"pushpop",
          "Push and pop of vector, opmask and general registers",
          "A set such as xmm0-3+zmm31+k1-7+rbx, or random:N. vmm is the widest vector, all is every register but rsp, "
          "and / nests frames.",
          {"--pushpop --isa=all all vmm0-7/xmm3+rbx", "--pushpop --style=each,scope --body=sysv,win64 random:200",
           "--pushpop --mode=F --style=list,naive vmm0-15"},
          []() -> std::unique_ptr<Driver> { return std::make_unique<PushpopDriver>(); }};
}

}  // namespace benchjit::driver
