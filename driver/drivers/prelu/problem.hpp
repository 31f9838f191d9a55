// One parsed PReLU problem.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "benchjit/prelu.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// oneDNN's three directions. The two forward ones compute the same.
enum class Propagation : std::uint8_t { forward_training, forward_inference, backward };

constexpr Direction direction_of(Propagation propagation) {
  return propagation == Propagation::backward ? Direction::backward : Direction::forward;
}

struct PreluShape {
  Dims src;
  Dims weights;  // Padded to the source's rank.
  std::string name;
};

struct PreluTypes {
  DataType src = DataType::f32;
  DataType weights = DataType::f32;

  bool operator==(const PreluTypes&) const = default;
};

// As a repro line spells them.
struct PreluTags {
  std::string src = "abx";
  std::string weights = "any";

  const std::string& resolved_weights() const { return weights == "any" ? src : weights; }
  bool operator==(const PreluTags&) const = default;
};

// Shapes and tags are shared, since a batch file multiplies a few of each into very many problems.
struct PreluSpec {
  std::shared_ptr<const PreluShape> shape;
  Propagation propagation = Propagation::forward_training;
  PreluTypes types;
  std::shared_ptr<const PreluTags> tags;
  bool in_place = false;
};

class PreluProblem final : public Problem {
 public:
  PreluProblem(PreluSpec spec, std::uint64_t work) : spec_(std::move(spec)), work_(work) {}

  const PreluSpec& spec() const { return spec_; }

  // Built on each call.
  PreluDesc desc() const;

  Description describe() const override;
  std::uint64_t work() const override { return work_; }
  std::unique_ptr<Trial> start(TrialContext& context) const override;

 private:
  PreluSpec spec_;
  std::uint64_t work_;
};

}  // namespace benchjit::driver
