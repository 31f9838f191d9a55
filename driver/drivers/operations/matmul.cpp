// --matmul: the tensors of a problem, its kernel and its reference.
#include "benchjit/matmul.hpp"

#include <fmt/format.h>

#include "driver/drivers/operations/matmul_data.hpp"
#include "driver/drivers/operations/matmul_spec.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

// `any` may be either of the two 16-bit types.
constexpr std::array<Choice<reference::Precision>, 5> precisions{{
    {"strict", {}},
    {"tf32", {11, reference::least_normal_f32, 0x1.ffcp127}},
    {"bf16", {8, reference::least_normal_f32, 0x1.fep127}},
    {"f16", {11, 0x1p-14, 65504}},
    {"any", {8, 0x1p-14, 65280}},
}};

Layout transposed_layout(std::size_t rank) {
  Layout layout = plain_layout(rank);
  std::swap(layout.order[rank - 1], layout.order[rank - 2]);
  return layout;
}

Signature signature_of(const MatmulSpec& spec) {
  const bool has_strides = spec.strides && !(*spec.strides)[1].empty();
  return {.driver = BENCHJIT_DRIVER_MATMUL,
          .may_pack_weights = spec.weights_tag.is_any() && !has_strides,
          .fpmath = spec.fpmath,
          .dynamic_quant = spec.dynamic_quant};
}

class MatmulOperation final : public TensorOperation {
 public:
  explicit MatmulOperation(const MatmulSpec& spec) : TensorOperation(spec, signature_of(spec)) {
    if (spec.is_sparse) skip_left_out("--encoding");
    if (spec.is_grouped) skip_left_out("--grouped");
    if (spec.has_precomputed_reductions) skip_left_out("precomputed reductions");
    describe(spec);
    validate(desc_);
    add_input(Arg::src, desc_.src);
    add_input(Arg::weights, desc_.weights, Role::weights);
    if (desc_.bias) add_input(Arg::bias, *desc_.bias, desc_.bias->dims == desc_.dst.dims ? Role::input : Role::weights);
    add_result(spec, Arg::dst, desc_.dst, Arg::src, {Arg::src, Arg::weights});
    contract_along(Arg::src, rank() - 1);
    contract_along(Arg::weights, rank() - 2);
    desc_.attributes = attributes();
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& /*recent*/) const override {
    return jit_kernel(*this, Matmul(desc_, options));
  }
  std::unique_ptr<reference::Oracle> oracle() const override { return reference::matmul_oracle(problem()); }

  std::vector<Data> kinds_of_data() const override { return data().kinds(); }
  bool has_exact_sums(const Pass& pass) const override { return data().has_exact_sums(pass); }
  void fill(Filler& filler) const override { data().fill(filler); }

  Arithmetic arithmetic() const override {
    const auto sums = static_cast<std::uint64_t>(product_of(desc_.dst.dims));
    const Factors src = desc_.dynamic_quant != 0 ? Factors::bytes : factors_of(desc_.src.type);
    return {2 * sums * static_cast<std::uint64_t>(desc_.src.dims.back()),
            std::min(src, factors_of(desc_.weights.type))};
  }

  // Checking one byte takes about as long as checking so many terms.
  std::uint64_t work() const override {
    constexpr double terms_for_a_byte = 8;
    const double terms = static_cast<double>(product_of(desc_.dst.dims)) * static_cast<double>(desc_.src.dims.back());
    return TensorOperation::work() + static_cast<std::uint64_t>(std::min(terms / terms_for_a_byte, 0x1p60));
  }

 private:
  std::size_t rank() const { return desc_.dst.dims.size(); }
  MatmulData data() const { return {*this, problem()}; }

  // The narrowest that hold an input of this type, as it may be rounded.
  Factors factors_of(DataType type) const {
    if (!is_floating(type)) return Factors::bytes;
    return desc_.may_round_to_bf16 || (type != DataType::f32 && type != DataType::f16) ? Factors::bf16 : Factors::f32;
  }

  // Integers alone are never rounded.
  std::string_view fpmath() const {
    return is_floating(desc_.src.type) || is_floating(desc_.weights.type) ? signature().fpmath : "strict";
  }

  void describe(const MatmulSpec& spec) {
    const Shape& shape = *spec.shape;
    // The library's `validate` says what is wrong with tensors that don't go together.
    const Dims dims = shape.third.empty() ? product_dims(shape.first, shape.second) : shape.third;
    const Layout plain = plain_layout(shape.first.size());
    desc_.src = {shape.first, spec.types[0].get(), spec.strided_or(0, shape.first, spec.src_tag.layout_or(plain))};
    desc_.weights = {
        shape.second, spec.types[1].get_maybe_four_bit(),
        spec.strided_or(1, shape.second, spec.weights_tag.layout_or(transposed_layout(shape.first.size())))};
    desc_.dst = {dims, spec.types[2].get(),
                 spec.strided_or(2, dims, spec.dst_tag.layout_or(plain_layout(dims.size())))};
    if (desc_.src.type == DataType::s32 || desc_.weights.type == DataType::s32)
      skip_invalid("a product's inputs can't be s32");
    if (spec.bias_type) {
      desc_.bias = {masked_dims(dims, static_cast<std::uint32_t>(spec.bias_mask)), spec.bias_type->get(), plain};
    }
    desc_.packing = signature().may_pack_weights ? Packing::ahead : Packing::in_each_call;
    desc_.may_round_to_bf16 = fpmath() == "bf16" || fpmath() == "any";
    desc_.dynamic_quant = spec.dynamic_quant;
  }

  // As in benchdnn, the policies that name channels are of the last two dimensions, and so are the groups.
  std::uint32_t mask_of(const MaskedTensor& written) const override {
    if (written.policy == "per_oc" || written.policy == "per_dim_1") return 2U << (rank() - 2);
    return written.policy == "per_ocic" ? 3U << (rank() - 2) : written.mask;
  }

  QuantizedShape quantized_shape(const WrittenQuantization& written, const Dims& whole) const override {
    const std::uint32_t mask = mask_of(written.values);
    const bool is_of_dst = written.tensor == Arg::dst;
    QuantizedShape shape{masked_dims(whole, mask),
                         is_of_dst ? written.values.type.get() : written.values.type.get_maybe_four_bit(), mask};
    if (written.groups.empty()) return shape;
    if (written.groups.size() != 2)
      reject("the groups are {}, but must be two sizes, as in 32x1", dims_text(written.groups));
    for (std::size_t place = 0; place < 2; ++place) {
      const std::size_t dim = rank() - 2 + place;
      const std::int64_t group = written.groups[place];
      if (is_of_dst && group > 1) skip_left_out("grouped scales and zero points of dst");
      if (group == 0 || whole[dim] % group != 0) {
        reject("the groups of {} are {}, but {} doesn't divide {}, which is {}", name(written.tensor),
               dims_text(written.groups), group, (written.tensor == Arg::src ? "MK" : "KN")[place], whole[dim]);
      }
      if ((mask >> dim & 1) != 0) {
        shape.dims[dim] /= group;
      } else if (group != 1 && group != whole[dim]) {
        warn_once("idle group",
                  fmt::format(
                      "the groups {} change nothing along a dimension that the policy {} leaves out; per_ocic has both",
                      dims_text(written.groups), written.values.policy));
      }
    }
    return shape;
  }

  reference::MatmulProblem problem() const {
    reference::Chain after = chain();
    after.src = {};
    const bool has_bf16 = desc_.src.type == DataType::bf16 || desc_.weights.type == DataType::bf16;
    return {.src = {operand(Arg::src), quantization(Arg::src)},
            .weights = {operand(Arg::weights), quantization(Arg::weights)},
            .dst = operand(Arg::dst),
            .bias = operand_if_any(Arg::bias),
            .chain = std::move(after),
            .precision = find_named(fpmath(), precisions)->value,
            .may_flush = has_bf16 || fpmath() != "strict",
            .dynamic_quant = is_floating(desc_.src.type) ? desc_.dynamic_quant : 0};
  }

  MatmulDesc desc_;
};

}  // namespace

std::unique_ptr<TensorOperation> MatmulSpec::operation() const { return std::make_unique<MatmulOperation>(*this); }

}  // namespace benchjit::driver
