#include "ops/formulas.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace benchjit::ops {

DataType computing_type(std::initializer_list<DataType> sources) {
  return std::ranges::count(sources, DataType::s32) != 0 ? DataType::f64 : DataType::f32;
}

Group combine(BinaryAlgorithm algorithm, Group a, Group b) {
  const auto one_where = [&](Comparison comparison) {
    const GroupCondition holds = compare(comparison, a, std::move(b));
    return keep_where(holds, constant(a, 1));
  };
  switch (algorithm) {
    case BinaryAlgorithm::add: return add(std::move(a), std::move(b));
    case BinaryAlgorithm::sub: return sub(std::move(a), std::move(b));
    case BinaryAlgorithm::mul: return mul(std::move(a), std::move(b));
    case BinaryAlgorithm::div: return emit::div(std::move(a), std::move(b));
    case BinaryAlgorithm::min: return min_or_nan(std::move(a), std::move(b));
    case BinaryAlgorithm::max: return max_or_nan(std::move(a), std::move(b));
    case BinaryAlgorithm::ge: return one_where(Comparison::greater_equal);
    case BinaryAlgorithm::gt: return one_where(Comparison::greater);
    case BinaryAlgorithm::le: return one_where(Comparison::less_equal);
    case BinaryAlgorithm::lt: return one_where(Comparison::less);
    case BinaryAlgorithm::eq: return one_where(Comparison::equal);
    case BinaryAlgorithm::ne: return one_where(Comparison::not_equal);
    case BinaryAlgorithm::select: break;
  }
  throw std::logic_error("select has three operands");
}

Group within_room(BinaryAlgorithm algorithm, const Group& a, Group b) {
  constexpr double lowest = std::numeric_limits<std::int32_t>::min();
  constexpr double highest = std::numeric_limits<std::int32_t>::max();
  const bool adds = algorithm == BinaryAlgorithm::add;
  // One part at a time, so that a matmul's tile has enough registers left for it.
  return map_parts(std::move(b), [&](Vec part, std::size_t index) {
    const Group first({a.parts()[index]});
    Group second = max(Group({std::move(part)}), adds ? sub(lowest, min(first, 0)) : sub(max(first, -1), highest));
    second = min(std::move(second), adds ? sub(highest, max(first, 0)) : sub(min(first, -1), lowest));
    return std::move(second).release().front();
  });
}

Group choose(const Group& condition, Group a, Group b) {
  return select(compare(Comparison::equal, condition, 0.0), std::move(b), std::move(a));
}

Group sloped(const GroupCondition& x_is_not_positive, Group passed, const Group& slope) {
  return compute_where(x_is_not_positive, emit::Binary::mul, std::move(passed), slope);
}

bool is_transcendental(EltwiseAlgorithm algorithm) {
  using enum EltwiseAlgorithm;
  constexpr std::array transcendental{elu,       exp,   gelu_erf, gelu_tanh, log,     logistic,     mish,    pow,
                                      soft_relu, swish, tanh,     elu_dst,   exp_dst, logistic_dst, tanh_dst};
  return std::ranges::count(transcendental, algorithm) != 0;
}

}  // namespace benchjit::ops
