// Runs one pass: places and fills the tensors, and then calls and verifies each kernel.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "driver/harness/candidate.hpp"
#include "driver/harness/check/plans.hpp"
#include "driver/harness/threads.hpp"

namespace benchjit::driver {

class PassRunner {
 public:
  // Makes room for the job's tensors, and for these candidates' scratch and packed weights.
  PassRunner(const JobContext& job, const Candidates& candidates);

  bool has_given_inputs() const { return has_given_inputs_; }

  // Candidates that are no longer in the running are left out.
  void run(const PassPlan& plan, const CheckTerms& terms, const Candidates& candidates);

  // The same for one, in the running or not. What is found isn't recorded. None if its call didn't end.
  std::optional<Findings> examine(const PassPlan& plan, const CheckTerms& terms, Candidate& candidate);

  // One more call, of which only the instructions are looked at, if the kernel is of a kind that gets one.
  Findings step_through(const CheckTerms& terms, Candidate& candidate);

 private:
  Pass pass_of(const PassPlan& plan, const CheckTerms& terms, std::span<std::byte> memo) const;
  Buffers fill(const Pass& pass, Placement placement, const CheckTerms& terms);
  Buffers prepare_call(const Pass& pass, const Candidate& candidate);
  bool set_weights(const Pass& pass, Candidate& candidate, Findings& findings);
  void pin_if_threaded(const Target& target);
  std::optional<Findings> call_and_verify(const Pass& pass, const Buffers& buffers, Candidate& candidate);
  static void record(const Pass& pass, Findings findings, Candidate& candidate);
  void dump_if_wanted(const Pass& pass, const Buffers& buffers, const Candidate& candidate);

  const JobContext& job_;
  std::span<std::byte> memo_;
  void* packed_ = nullptr;  // Of the kernel that is being called.
  bool has_given_inputs_;
  bool dumped_a_failure_ = false;
  std::optional<Pinning> pinning_;
};

}  // namespace benchjit::driver
