// A kernel that multiplies and adds in registers and touches no memory: the arithmetic limit of any product.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace benchjit {

// The type that an instruction multiplies. Each type can hold every value of the next.
enum class Factors : std::uint8_t { f32, bf16, bytes };

class Multiplier {
 public:
  // One for each of this CPU's instructions whose factors are no narrower than these. The limit is the best of their
  // rates.
  static std::vector<Multiplier> candidates(Factors narrowest, int threads);

  // Of one round, on all its threads together.
  std::int64_t multiply_adds() const;

  void operator()(std::int64_t rounds) const;

 private:
  struct Program;
  explicit Multiplier(std::shared_ptr<const Program> program);
  std::shared_ptr<const Program> program_;
};

}  // namespace benchjit
