// The addresses of a routine's operands: in general registers while those last, and otherwise loaded when asked for.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/chunk.hpp"
#include "engine/core/walker.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

class Pointers {
 public:
  // The first views come first. `reserved` general registers are left for others.
  Pointers(Walker& walker, std::span<const View> views, int reserved);

  // Element `index + offset`.
  Location locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset = 0) const;
  Location locate(const Binding& binding, const Xbyak::Reg64& index, std::int64_t offset = 0) const;
  // Its one element.
  Location locate(const Binding& scalar) const;

 private:
  struct Kept {
    View view;
    emit::Gpr pointer;
  };

  const Kept* kept_for(const View& view) const;
  Location start_of(const View& view) const;

  Walker& walker_;
  std::vector<Kept> kept_;
};

}  // namespace benchjit::engine
