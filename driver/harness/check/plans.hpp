// The passes that a check is made of.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "driver/harness/candidate.hpp"
#include "driver/harness/check/terms.hpp"

namespace benchjit::driver {

// What sets one pass apart from the others.
struct PassPlan {
  Purpose purpose;
  Data data;
  int number;  // It gives the seed and the poison.
  int index;   // Among the trial's passes.
  Placement placement;
  std::vector<std::int64_t> deciding_places{};
  bool is_survey = false;

  // Two kernels' passes with the same key can share their data.
  auto key() const { return std::tie(deciding_places, data, number, placement.kind); }
  bool is_extra() const { return number != index || !deciding_places.empty(); }
};

PassPlan usual_pass(const Trial& trial, Purpose purpose, int index);

// The `count`th pass beyond the trial's own.
PassPlan extra_pass(const Trial& trial, int count, Placement placement);

// The user's inputs if there are any, and then the trial's own passes.
std::vector<PassPlan> own_passes(const JobContext& job);

// The passes that follow those. They depend on nothing but the kernel, so its repro line has the same ones.
std::vector<PassPlan> further_passes(const JobContext& job, const CheckTerms& terms, const Candidate& candidate);

// The ISA to which a last call is held, one instruction at a time, if one is.
std::optional<Isa> stepped_isa(const JobContext& job, const CheckTerms& terms, const Candidate& candidate);

}  // namespace benchjit::driver
