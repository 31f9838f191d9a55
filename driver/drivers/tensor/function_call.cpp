#include "driver/drivers/tensor/function_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "driver/base/vectors.hpp"
#include "driver/drivers/tensor/syntax.hpp"

namespace benchjit::driver {
namespace {

bool is_product(const TensorOperation& operation) { return operation.signature().driver == BENCHJIT_DRIVER_MATMUL; }

void require_tensor(const TensorOperation& operation, Arg tensor) {
  if (!operation.has(tensor))
    throw Declined(fmt::format("the argument list has {}, which this problem lacks", name(tensor)));
}

[[noreturn]] void decline_parameter() {
  throw Declined("the argument list has one of alpha, beta, eps and p that this problem lacks");
}

// Sizes alone say where an element is only if the dimensions lie in their own order.
void require_plain(const TensorOperation& operation) {
  if (!operation.attributes().post_ops.empty()) throw Declined("an argument list can't describe post-ops");
  if (operation.has_views()) throw Declined("an argument list can't describe strides");
  for (const Parameter& parameter : operation.parameters()) {
    const TensorDesc& tensor = parameter.desc;
    std::vector<std::size_t> order = tensor.layout.order;
    std::erase_if(order, [&](std::size_t dim) { return tensor.dims[dim] == 1; });
    const bool may_be_transposed = is_product(operation) && parameter.arg == Arg::weights;
    if (may_be_transposed && order.size() >= 2 && order.back() + 2 == tensor.dims.size())
      std::sort(order.end() - 2, order.end());
    if (tensor.layout.blocks.empty() && std::ranges::is_sorted(order)) continue;
    throw Declined(fmt::format("an argument list can't describe the layout of {}, which must be abx{}",
                               name(parameter.arg), may_be_transposed ? ", or that with the last two swapped" : ""));
  }
}

// Gives each word of the list its value, which `value_of` knows. A number stands for itself.
template <class ValueOf>
std::vector<FunctionCall::Value> values_of(std::span<const ListedArgument> list, const ValueOf& value_of) {
  const auto resolve = [&](auto each) -> FunctionCall::Value {
    if constexpr (std::is_arithmetic_v<decltype(each)>) {
      return each;
    } else {
      return value_of(each);
    }
  };
  return each_of(list, [&](const ListedArgument& listed) { return std::visit(resolve, listed); });
}

// Views a problem as a matrix, whose rows are made of its last dimensions. Each tensor must then be the whole matrix,
// one row, one column or one value.
class Matrix {
 public:
  explicit Matrix(const TensorOperation& operation) : whole_(operation.parameters().front().desc.dims) {
    for (const Parameter& parameter : operation.parameters()) whole_ = broadcast_dims(whole_, parameter.desc.dims);
    const benchjit_driver_kind driver = operation.signature().driver;
    const auto fits = [&](const Parameter& parameter) { return fits_cut(parameter.desc.dims); };
    if (driver == BENCHJIT_DRIVER_SOFTMAX || driver == BENCHJIT_DRIVER_LNORM) {
      cut_ = operation.signature().axis;
      if (cols() != whole_[cut_]) throw Declined("an argument list can't describe rows that aren't the last dimension");
    } else if (driver == BENCHJIT_DRIVER_REDUCTION) {
      const Dims& result = operation.desc_of(Arg::dst).dims;
      cut_ = result.size();
      while (cut_ > 0 && result[cut_ - 1] == 1) --cut_;
      if (product_of(result) != rows())
        throw Declined("an argument list can describe only a reduction of the last dimensions");
    } else {
      cut_ = whole_.size() - 1;
      while (cut_ > 0 && !std::ranges::all_of(operation.parameters(), fits)) --cut_;
    }
    const auto misfit = std::ranges::find_if_not(operation.parameters(), fits);
    if (misfit != operation.parameters().end()) {
      throw Declined(fmt::format("rows and cols can't describe how {} is broadcast", name(misfit->arg)));
    }
  }

  std::int64_t rows() const { return product_of(outer(whole_)); }
  std::int64_t cols() const { return product_of(inner(whole_)); }

  bool is_whole_or_single(const Dims& dims) const { return dims == whole_ || product_of(dims) == 1; }

  // In elements. It is 0 for a tensor that all rows share.
  std::int64_t step_of(const Dims& dims) const { return product_of(outer(dims)) == 1 ? 0 : product_of(inner(dims)); }

 private:
  std::span<const std::int64_t> outer(const Dims& dims) const { return std::span(dims).first(cut_); }
  std::span<const std::int64_t> inner(const Dims& dims) const { return std::span(dims).subspan(cut_); }

  bool fits_cut(const Dims& dims) const {
    return (product_of(outer(dims)) == 1 || product_of(outer(dims)) == rows()) &&
           (product_of(inner(dims)) == 1 || product_of(inner(dims)) == cols());
  }

  Dims whole_;
  std::size_t cut_ = 0;  // The first dimension of a row.
};

class CallPlanner {
 public:
  CallPlanner(const TensorOperation& operation, std::span<const ListedArgument> list)
      : operation_(operation), list_(list), matrix_(operation) {}

  FunctionCall plan() const {
    FunctionCall call{.arguments = {}, .returned = returned(), .count = is_by_row() ? matrix_.rows() : 1};
    call.arguments = values_of(list_, [this](auto word) { return this->value_of(word); });
    for (const Parameter& parameter : operation_.parameters()) require_described(parameter);
    return call;
  }

 private:
  bool lists(const ListedArgument& argument) const { return contains(list_, argument); }
  bool is_by_row() const { return lists(SizeWord::cols) && !lists(SizeWord::rows); }
  bool returns() const { return operation_.signature().driver == BENCHJIT_DRIVER_REDUCTION && !lists(Arg::dst); }

  // In place, either name stands for both tensors.
  bool is_passed(const Parameter& tensor) const {
    const std::vector<Parameter>& all = operation_.parameters();
    return lists(tensor.arg) || (returns() && tensor.arg == Arg::dst) ||
           std::ranges::any_of(all, [&](const Parameter& output) {
             if (!output.overwrites) return false;
             const Arg input = all[*output.overwrites].arg;
             return (tensor.arg == input && lists(output.arg)) || (tensor.arg == output.arg && lists(input));
           });
  }

  void require_described(const Parameter& tensor) const {
    if (!is_passed(tensor)) {
      const bool is_statistic = tensor.role == Role::output && (tensor.arg == Arg::mean || tensor.arg == Arg::variance);
      throw Declined(fmt::format("the argument list lacks {}{}", name(tensor.arg),
                                 is_statistic ? ", which --dir=FWD_I doesn't save" : ""));
    }
    if (matrix_.rows() == 1) return;
    const bool has_rows = tensor.mixed_along || !matrix_.is_whole_or_single(tensor.desc.dims);
    if (has_rows && !lists(SizeWord::rows) && !lists(SizeWord::cols)) {
      throw Declined("the problem has several rows, so its argument list needs cols, or rows and cols");
    }
    if (is_by_row() && lists(SizeWord::n)) {
      throw Declined("with cols and no rows each call is for one row, so the argument list can't have n");
    }
    const bool is_shared = matrix_.step_of(tensor.desc.dims) == 0 && product_of(tensor.desc.dims) != 0;
    if (is_by_row() && tensor.role == Role::output && is_shared) {
      throw Declined(fmt::format("{} sums over all rows, so the argument list needs rows", name(tensor.arg)));
    }
  }

  std::optional<FunctionCall::Returned> returned() const {
    if (!returns()) return std::nullopt;
    const DataType type = operation_.desc_of(Arg::dst).type;
    if (is_floating(type) && type != DataType::f32) {
      throw Declined(fmt::format("C has no one way to return {}, so the argument list needs dst", name(type)));
    }
    if (!is_by_row() && matrix_.rows() != 1) {
      throw Declined(
          "a function returns one result, so for several rows its argument list needs dst, or cols without rows");
    }
    return FunctionCall::Returned{value_of(Arg::dst), type};
  }

  FunctionCall::Address value_of(Arg tensor) const {
    require_tensor(operation_, tensor);
    const TensorDesc& desc = operation_.desc_of(tensor);
    return {operation_.place_of(tensor), is_by_row() ? matrix_.step_of(desc.dims) * bytes_of(desc.type) : 0};
  }

  std::int64_t value_of(SizeWord size) const {
    if (size == SizeWord::m || size == SizeWord::k)
      throw Declined("the argument list has m or k, which only a matmul has");
    if (size == SizeWord::n) return matrix_.rows() * matrix_.cols();
    return size == SizeWord::rows ? matrix_.rows() : matrix_.cols();
  }

  float value_of(ParameterWord parameter) const {
    const Signature& given = operation_.signature();
    const bool is_of_function = parameter == ParameterWord::alpha || parameter == ParameterWord::beta;
    const bool has_it = is_of_function ? given.driver == BENCHJIT_DRIVER_ELTWISE
                                       : given.driver == BENCHJIT_DRIVER_REDUCTION ||
                                             (given.driver == BENCHJIT_DRIVER_LNORM && parameter == ParameterWord::eps);
    if (!has_it) decline_parameter();
    return std::array{given.alpha, given.beta, given.eps, given.p}[static_cast<std::size_t>(parameter)];
  }

  const TensorOperation& operation_;
  std::span<const ListedArgument> list_;
  Matrix matrix_;
};

// The function is called once for each matrix of a batch.
class ProductPlanner {
 public:
  explicit ProductPlanner(const TensorOperation& operation)
      : operation_(operation), dst_(operation.desc_of(Arg::dst).dims) {}

  FunctionCall plan(std::span<const ListedArgument> list) const {
    FunctionCall call{.arguments = {}, .returned = {}, .count = matrices_in(dst_)};
    call.arguments = values_of(list, [this](auto word) { return this->value_of(word); });
    for (const Parameter& tensor : operation_.parameters()) {
      if (!contains(list, ListedArgument(tensor.arg)))
        throw Declined(fmt::format("the argument list lacks {}", name(tensor.arg)));
    }
    return call;
  }

 private:
  static std::int64_t matrices_in(const Dims& dims) { return product_of(std::span(dims).first(dims.size() - 2)); }

  FunctionCall::Address value_of(Arg arg) const {
    require_tensor(operation_, arg);
    const std::size_t place = operation_.place_of(arg);
    const TensorDesc tensor = operation_.parameters()[place].stored();
    if (matrices_in(tensor.dims) == 1) return {place, 0};
    if (matrices_in(tensor.dims) != matrices_in(dst_)) {
      throw Declined(
          fmt::format("an argument list can't describe how {} is broadcast along part of the batch", name(arg)));
    }
    const std::int64_t elements = product_of(std::span(tensor.dims).last(2));
    if (!is_four_bit(tensor.type)) return {place, elements * bytes_of(tensor.type)};
    if (elements % 2 != 0) throw Declined(fmt::format("a matrix of {} would start in the middle of a byte", name(arg)));
    return {place, elements / 2};
  }

  std::int64_t value_of(SizeWord size) const {
    if (size == SizeWord::rows || size == SizeWord::cols)
      throw Declined("a matmul's sizes are m, n and k, and not rows and cols");
    if (size == SizeWord::k) return operation_.desc_of(Arg::src).dims.back();
    return size == SizeWord::m ? dst_[dst_.size() - 2] : dst_.back();
  }

  static float value_of(ParameterWord /*parameter*/) { decline_parameter(); }

  const TensorOperation& operation_;
  const Dims& dst_;
};

}  // namespace

FunctionCall plan_call(const TensorOperation& operation, std::span<const ListedArgument> list) {
  require_plain(operation);
  return is_product(operation) ? ProductPlanner(operation).plan(list) : CallPlanner(operation, list).plan();
}

}  // namespace benchjit::driver
