// Spells problems and results as command lines: listing lines, repro lines and ids.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>

#include "driver/model/driver.hpp"
#include "driver/model/result.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// `3x4:1x4_n"name"`, safe in a shell and in a batch file.
std::string descriptor_token(std::string_view descriptor, std::string_view name);

// The problem as one line, without its name.
std::string identity_of(const Description& problem);

// The problem alone, as `--mode=L` prints it.
std::string listing_line(const Description& problem, bool canonical);

std::string repro_line(const Description& problem, const Settings& settings, const Target& target);

// The value of Result::problem.
std::vector<std::pair<std::string, std::string>> problem_fields(const Description& problem, const Settings& settings);

// Gives each result an id. That depends only on its problem, its target, its --cold-cache, and how many results had all
// the same before it.
class Identifier {
 public:
  std::string operator()(const Description& problem, const Settings& settings, const Result& result);

 private:
  std::unordered_map<std::size_t, std::size_t> uses_by_hash_;
};

}  // namespace benchjit::driver
