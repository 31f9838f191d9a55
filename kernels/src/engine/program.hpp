// A computation, planned and generated for one machine.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "benchjit/code.hpp"
#include "benchjit/operation.hpp"
#include "engine/core/team.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

class Program {
 public:
  Program(const Computation& computation, Isa isa, const Team& team, const Caches& caches);

  // As Operation's.
  void run(std::span<const Argument> arguments, void* scratch, Caller* caller) const;
  std::size_t scratch_bytes() const;
  std::vector<std::int64_t> share_starts(Arg tensor) const;

  const std::string& name() const { return plan_.name; }
  const Code& code() const { return code_; }

 private:
  Plan plan_;
  Code code_;
  Isa isa_;
  Team team_;
  bool runs_here_;
};

}  // namespace benchjit::engine
