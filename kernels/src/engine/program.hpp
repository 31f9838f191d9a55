// A computation, planned and generated for one machine.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "benchjit/code.hpp"
#include "benchjit/operation.hpp"
#include "engine/callable.hpp"
#include "engine/core/team.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

class Program final : public Callable {
 public:
  Program(const Computation& computation, Isa isa, const Team& team, const Caches& caches);

  std::string_view name() const override { return plan_.name; }
  std::vector<const Code*> code() const override { return {&code_}; }
  std::vector<std::int64_t> share_starts(Arg tensor) const override;
  bool uses_threads() const;

 private:
  void run(std::span<const Argument> arguments, std::byte* scratch, Caller* caller) const override;

  Plan plan_;
  Code code_;
  Team team_;
};

}  // namespace benchjit::engine
