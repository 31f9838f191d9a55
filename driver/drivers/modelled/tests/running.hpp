// Runs one problem as the command line would, under default options.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "benchjit/cpu.hpp"
#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/run/supervisor.hpp"

namespace benchjit::driver {

inline std::vector<Isa> isas_here() {
  std::vector<Isa> isas;
  for (const IsaInfo& row : isa_table) {
    if (host_supports(row.isa)) isas.push_back(row.isa);
  }
  return isas;
}

inline Result result_of(std::shared_ptr<const Problem> problem, Isa isa) {
  auto settings = std::make_shared<Settings>();
  settings->isas = {isa};
  const Job job{std::move(problem), settings};
  Result result;
  result.status = Status::listed;
  run_jobs({&job, 1}, prepare({&job, 1}),
           [&](std::size_t /*job*/, std::vector<Result> results) { result = std::move(results.at(0)); });
  return result;
}

// Runs a Spec that no command line could give.
template <class Spec>
class TrialProblem final : public Problem {
 public:
  explicit TrialProblem(Spec spec) : spec_(std::move(spec)) {}

  Description describe() const override { return {"test", {}, "1", {}}; }
  std::uint64_t work() const override { return spec_.work(); }
  std::unique_ptr<Trial> start(TrialContext& context) const override { return spec_.start(context); }

 private:
  Spec spec_;
};

template <class Spec>
Result result_of_spec(const Spec& spec, Isa isa) {
  return result_of(std::make_shared<TrialProblem<Spec>>(spec), isa);
}

}  // namespace benchjit::driver
