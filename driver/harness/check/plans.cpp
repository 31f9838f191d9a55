#include "driver/harness/check/plans.hpp"

#include <algorithm>

#include "driver/harness/check/stepping.hpp"
#include "driver/harness/symbols.hpp"

namespace benchjit::driver {
namespace {

Placement usual_placement(int index) {
  using enum Placement::Kind;
  if (index % min_passes == 0) return {against_end};
  if (index % min_passes == 1) return {against_start};
  return {index < min_passes ? odd : anywhere};
}

// Small tensors get every alignment within a cache line. Large ones get those that vector code tells apart.
std::vector<Placement> extra_placements(std::span<const Tensor> tensors) {
  using enum Placement::Kind;
  constexpr std::size_t small_bytes = std::size_t{256} << 10;
  if (total_bytes(tensors) > small_bytes) return {{in_step, 16}, {in_step, 32}, {in_step, 48}, {anywhere}};
  std::vector<Placement> placements;
  const std::size_t step = std::ranges::min(tensors, {}, &Tensor::alignment).alignment;
  for (const Placement::Kind kind : {in_step, staggered}) {
    for (std::size_t offset = 0; offset < 64; offset += step) placements.push_back({kind, offset});
  }
  return placements;
}

// A peer is a yardstick and not the code under test, so by default it is spared the time that this takes. The system's
// own functions choose their code by the CPU.
bool is_stepped(const CheckTerms& terms, const Backend& backend) {
  if (backend.is_peer()) return terms.rule == Rule::full;
  if (backend.source == Backend::Source::function) return !is_system_code(load_symbol(backend.name));
  return backend.is_foreign();
}

}  // namespace

PassPlan usual_pass(const Trial& trial, Purpose purpose, int index) {
  return {purpose, trial.data_of(index), index, index, usual_placement(index)};
}

PassPlan extra_pass(const Trial& trial, int count, Placement placement) {
  const int index = count % trial.passes();
  return {Purpose::check, trial.data_of(index), trial.passes() + count, index, placement};
}

std::vector<PassPlan> own_passes(const JobContext& job) {
  std::vector<PassPlan> plans;
  if (!job.settings.buffer_prefix.empty()) plans.push_back(usual_pass(job.trial, Purpose::given, 0));
  for (int index = 0; index < job.trial.passes(); ++index)
    plans.push_back(usual_pass(job.trial, Purpose::check, index));
  return plans;
}

std::vector<PassPlan> further_passes(const JobContext& job, const CheckTerms& terms, const Candidate& candidate) {
  std::vector<PassPlan> plans;
  if (terms.overread > 0) plans.push_back(extra_pass(job.trial, 0, {Placement::Kind::before_read_only}));
  // Someone else's kernel may branch on anything, and shows us no code.
  const bool is_searched = candidate.target.backend.is_foreign() && terms.rule == Rule::full && job.settings.searches;
  if (is_searched) {
    int count = 0;
    for (const Placement& placement : extra_placements(job.tensors))
      plans.push_back(extra_pass(job.trial, count++, placement));
  }
  for (Probe& probe :
       job.trial.probes(candidate.target, *candidate.kernel, is_searched ? Probing::searching : Probing::telling)) {
    plans.push_back({Purpose::check, probe.data, 1, 1, {Placement::Kind::against_start}, std::move(probe.places)});
  }
  return plans;
}

std::optional<Isa> stepped_isa(const JobContext& job, const CheckTerms& terms, const Candidate& candidate) {
  const std::optional<Isa> isa = promised_isa(candidate.target, *candidate.kernel);
  return job.may_step && isa && is_stepped(terms, candidate.target.backend) ? isa : std::nullopt;
}

}  // namespace benchjit::driver
