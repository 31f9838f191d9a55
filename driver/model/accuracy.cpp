#include "driver/model/accuracy.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace benchjit::driver {

void ErrorSummary::add(const ErrorSummary& other) {
  if (inputs == 0 || other.max_ulp > max_ulp) {
    max_ulp = other.max_ulp;
    worst_input = other.worst_input;
  }
  inputs += other.inputs;
  wrong += other.wrong;
}

ErrorSummary Accuracy::total() const {
  ErrorSummary sum;
  for (const ExponentErrors& part : by_exponent) sum.add(part.errors);
  return sum;
}

void Accuracy::join(const Accuracy& other) {
  const auto severity = [](const ErrorSummary& errors) {
    return std::tie(errors.wrong, errors.max_ulp, errors.inputs);
  };
  by_exponent.insert(by_exponent.end(), other.by_exponent.begin(), other.by_exponent.end());
  std::map<std::pair<bool, int>, ExponentErrors> worst;
  for (const ExponentErrors& part : by_exponent) {
    ExponentErrors& held = worst.try_emplace({!part.negative, part.exponent}, part).first->second;
    if (severity(part.errors) > severity(held.errors)) held = part;
  }
  by_exponent.clear();
  for (const auto& entry : worst) by_exponent.push_back(entry.second);
  bound_ulp = std::max(bound_ulp, other.bound_ulp);
}

}  // namespace benchjit::driver
