// One push-and-pop problem, and how it is run and checked.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "driver/base/values.hpp"
#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/drivers/pushpop/program.hpp"
#include "driver/drivers/pushpop/savers.hpp"

namespace benchjit::driver {

inline constexpr auto style_names = std::to_array<Choice<Style>>(
    {{"list", Style::list}, {"each", Style::each}, {"scope", Style::scope}, {"naive", Style::naive}});
inline constexpr auto body_names =
    std::to_array<Choice<Body>>({{"clobber", Body::clobber}, {"sysv", Body::sysv}, {"win64", Body::win64}});

struct PushpopSpec {
  std::shared_ptr<const PushpopDescriptor> sets;
  Style style;
  Body body;
  int stack_alignment;

  std::uint64_t work() const;
};

class PushpopTrial : public ModelledTrial {
 public:
  PushpopTrial(PushpopSpec spec, const TrialContext& context) : spec_(std::move(spec)), seed_(context.seed) {}

  std::vector<Tensor> tensors() const override;
  std::unique_ptr<Kernel> create(const Target& target) override;
  std::unique_ptr<Kernel> generate(Isa isa) const override;
  void model(Isa isa, const Buffers& buffers) const override;
  void fill(const Pass& pass, const Buffers& buffers) override;
  void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& findings) override;
  int stack_alignment(const Pass& /*pass*/) const override { return spec_.stack_alignment; }
  bool streams_tensors() const override { return false; }

 protected:
  virtual std::unique_ptr<Saver> saver(emit::Generator& generator) const { return make_saver(spec_.style, generator); }

 private:
  reference::Machine expected(Isa isa, const Buffers& buffers) const;

  PushpopSpec spec_;
  std::uint64_t seed_;
  std::map<Isa, reference::Program> programs_;  // Of the ISAs that have a kernel.
};

}  // namespace benchjit::driver
