// The data that a product is checked and timed on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "driver/drivers/operations/matmul_values.hpp"
#include "driver/drivers/tensor/filler.hpp"

namespace benchjit::driver {

class MatmulData {
 public:
  // Keeps a reference to the operation.
  MatmulData(const TensorOperation& operation, reference::MatmulProblem problem);

  std::vector<Data> kinds() const;
  bool has_exact_sums(const Pass& pass) const;
  void fill(Filler& filler) const;

 private:
  const Parameter& parameter(Arg arg) const { return operation_.parameters()[operation_.place_of(arg)]; }
  const reference::Factor& factor(Arg arg) const { return arg == Arg::src ? problem_.src : problem_.weights; }
  std::int64_t depth() const { return operation_.desc_of(Arg::src).dims.back(); }
  std::optional<double> constant_of(Arg arg) const;
  bool is_drawn(Arg arg) const { return operation_.has(arg) && !constant_of(arg); }

  bool is_large() const;
  bool has_both_signs(Arg arg) const;
  std::optional<Arg> negated_factor() const;
  double usual_scale(Arg arg) const;
  double integer_reach(Data data) const;
  FactorRecipe recipe_for(Arg arg, const Pass& pass) const;
  void fill_factor(Filler& filler, Arg arg) const;
  void fill_bias(Filler& filler) const;

  const TensorOperation& operation_;
  reference::MatmulProblem problem_;
};

}  // namespace benchjit::driver
