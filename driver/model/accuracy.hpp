// What a sweep over a function's inputs found.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "driver/model/saved.hpp"

namespace benchjit::driver {

struct ErrorSummary {
  std::uint64_t inputs = 0;
  std::uint64_t wrong = 0;  // Inputs that break the rule.
  double max_ulp = 0;       // The plain error against the true value, over results that are normal numbers.
  double worst_input = 0;

  // Adds the summary of a different set of inputs.
  void add(const ErrorSummary& other) {
    if (inputs == 0 || other.max_ulp > max_ulp) {
      max_ulp = other.max_ulp;
      worst_input = other.worst_input;
    }
    inputs += other.inputs;
    wrong += other.wrong;
  }

  static void members(auto member) {
    member("inputs", &ErrorSummary::inputs, Saved::always);
    member("max_ulp", &ErrorSummary::max_ulp, Saved::exactly);
    member("worst_input", &ErrorSummary::worst_input, Saved::exactly);
    member("wrong", &ErrorSummary::wrong, Saved::always);
  }
};

// The errors on the inputs of one sign whose magnitude is from 2^exponent up to twice that. Zero and the subnormals
// count as the exponent below the type's least, and infinity and NaN as the one above its greatest.
struct ExponentErrors {
  bool negative = false;
  int exponent = 0;
  ErrorSummary errors;
};

struct Accuracy {
  double bound_ulp = 0;                     // What the rule allows, with --allow.
  std::vector<ExponentErrors> by_exponent;  // The negative ones first, and each sign's by rising exponent.

  ErrorSummary total() const {
    ErrorSummary sum;
    for (const ExponentErrors& part : by_exponent) sum.add(part.errors);
    return sum;
  }

  // Adds another part of the sweep. Shards never split an exponent, so one that both parts have was run twice, and the
  // worse result is kept.
  void join(const Accuracy& other) {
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

  static void members(auto member) {
    member("bound_ulp", &Accuracy::bound_ulp, Saved::exactly);
    member("by_exponent", &Accuracy::by_exponent, Saved::always);
  }
};

}  // namespace benchjit::driver
