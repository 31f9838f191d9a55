// Batch files, with every option.
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  // An include would read other files than the input.
  if (lower_case(input).find("atch=/") != std::string::npos || input.find("=-") != std::string_view::npos) return;
  RunPlan plan;
  try {
    plan = parse_batch(input);
  } catch (const std::invalid_argument&) {
    return;
  } catch (const std::runtime_error&) {
    return;
  }
  if (!plan.jobs.empty()) require_round_trip(*plan.jobs.back().problem);
}
