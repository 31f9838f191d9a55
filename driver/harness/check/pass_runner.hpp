// Runs one pass: places and fills the tensors, and then calls and verifies each kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "driver/harness/candidate.hpp"
#include "driver/harness/check/terms.hpp"
#include "driver/harness/threads.hpp"

namespace benchjit::driver {

// What sets one pass apart from the others.
struct PassPlan {
  Purpose purpose;
  Data data;
  int number;  // It gives the seed and the poison.
  int index;   // Among the trial's passes.
  Placement placement;
  std::span<const std::int64_t> deciding_places{};
};

class PassRunner {
 public:
  // Makes room for the job's tensors, and for these candidates' scratch.
  PassRunner(const JobContext& job, const Candidates& candidates);

  bool has_given_inputs() const { return has_given_inputs_; }

  // Candidates that are no longer in the running are left out.
  void run(const PassPlan& plan, const CheckTerms& terms, const Candidates& candidates);

  // The same call, but only its instructions are looked at.
  void step_through(const PassPlan& plan, const CheckTerms& terms, Isa isa, Candidate& candidate);

 private:
  Pass pass_of(const PassPlan& plan, const CheckTerms& terms, std::span<std::byte> memo) const;
  Buffers fill(const Pass& pass, Placement placement, const CheckTerms& terms);
  Buffers prepare_call(const Pass& pass, const Candidate& candidate);
  void set_weights(const Pass& pass, Candidate& candidate, Findings& findings);
  void pin_if_threaded(const Target& target);
  void call_and_verify(const Pass& pass, const Buffers& buffers, Candidate& candidate);
  void dump_if_wanted(const Pass& pass, const Buffers& buffers, const Candidate& candidate);

  const JobContext& job_;
  std::span<std::byte> memo_;
  bool has_given_inputs_;
  bool dumped_a_failure_ = false;
  std::optional<Pinning> pinning_;
};

}  // namespace benchjit::driver
