// What a kernel is held to: how its values are judged, what it may read, and which instructions it may use.
#pragma once

#include <cstddef>
#include <optional>

#include "driver/harness/workspace.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Candidates that are held to the same terms share each pass's data.
struct CheckTerms {
  Rule rule;
  Allowances allowances;
  std::size_t overread;

  bool operator<(const CheckTerms& other) const;
};

CheckTerms terms_of(const Settings& settings, const Target& target);

// How closely a target is checked.
Check check_of(const Settings& settings, const Target& target);

// The lower of the ISA that was asked for and the one that the kernel says it uses. None if neither is one of ours.
std::optional<Isa> promised_isa(const Target& target, const Kernel& kernel);

// What any kernel may read beside a tensor on this machine.
Margins machine_margins();

}  // namespace benchjit::driver
