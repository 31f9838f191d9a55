// The addresses of a routine's operands: in general registers while those last, and otherwise loaded when asked for.
#pragma once

#include <cstdint>
#include <span>

#include "engine/core/chunk.hpp"
#include "engine/core/walker.hpp"
#include "engine/plan/plan.hpp"

namespace benchjit::engine {

// One exists at a time.
class Pointers {
 public:
  // The first views come first. `reserved` general registers are left for others.
  Pointers(Walker& walker, std::span<const View> views, int reserved);
  Pointers(const Pointers&) = delete;
  Pointers& operator=(const Pointers&) = delete;
  ~Pointers() { walker_.kept().clear(); }

  // Element `offset`, or `index + offset`.
  Location locate(const View& view, std::int64_t offset = 0) const;
  Location locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset = 0) const;
  template <class... Element>
  Location locate(const Binding& binding, const Element&... element) const {
    Location location = locate(binding.view, element...);
    location.prepare = &binding.prepare;
    return location;
  }

 private:
  const Walker::Kept* kept_for(const View& view) const;

  Walker& walker_;
};

}  // namespace benchjit::engine
