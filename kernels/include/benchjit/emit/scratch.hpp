// A vector register for the inside of one verb: from the pool, or borrowed through push and pop when that is empty.
#pragma once

#include <initializer_list>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

class Scratch : public Vec {
 public:
  // Shaped as `like`. It is never `like` nor one of `operands`.
  Scratch(const Vec& like, std::initializer_list<Source> operands);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

 private:
  bool borrowed_;
};

}  // namespace benchjit::emit
