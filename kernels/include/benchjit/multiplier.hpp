// A kernel that only multiplies and adds in registers. Its rate is the arithmetic limit for any matrix product.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace benchjit {

// The type that an instruction multiplies. Each type can hold every value of the next.
enum class Factors : std::uint8_t { f32, bf16, bytes };

class Multiplier {
 public:
  // One kernel for each of this CPU's instructions whose factors are no narrower than `narrowest`. Time them all and
  // take the best rate.
  static std::vector<Multiplier> candidates(Factors narrowest, int threads);

  // The multiply-adds in one round, on all threads together.
  std::int64_t multiply_adds() const;

  void operator()(std::int64_t rounds) const;

 private:
  struct Program;
  explicit Multiplier(std::shared_ptr<const Program> program);
  std::shared_ptr<const Program> program_;
};

}  // namespace benchjit
