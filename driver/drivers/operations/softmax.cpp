// --softmax.
#include "benchjit/softmax.hpp"

#include <cmath>

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/rows.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "reference/ops/softmax.hpp"

namespace benchjit::driver {
namespace {

// As a repro line spells them, and then as oneDNN's logs do.
constexpr std::array<Choice<SoftmaxAlgorithm>, 6> softmax_names{{
    {"SOFTMAX", SoftmaxAlgorithm::softmax},
    {"LOGSOFTMAX", SoftmaxAlgorithm::logsoftmax},
    {"SOFTMAX_INF_AS_ZERO", SoftmaxAlgorithm::softmax_inf_as_zero},
    {"softmax_accurate", SoftmaxAlgorithm::softmax},
    {"softmax_log", SoftmaxAlgorithm::logsoftmax},
    {"softmax_accurate_inf_as_zero", SoftmaxAlgorithm::softmax_inf_as_zero},
}};

constexpr std::array<std::string_view, 3> softmax_names_for_plugins{"softmax", "logsoftmax", "softmax_inf_as_zero"};

std::string draw_axis(Chance& chance) {
  return std::to_string(chance.with(0.6) ? drawn_rank(chance) - 1 : chance.below(drawn_rank(chance)));
}

struct SoftmaxSpec : SpecOfOperation<SoftmaxSpec> {
  static constexpr std::string_view driver = "softmax";
  static constexpr std::string_view form = "DIMS";
  static constexpr std::string_view example = "8x1000";

  ElementType src_type;
  ElementType dst_type;
  Tag src_tag;
  Tag dst_tag;
  SoftmaxAlgorithm algorithm{};
  std::int64_t axis = 1;

  static std::vector<Field<SoftmaxSpec>> fields() {
    return TensorFields<SoftmaxSpec>()
        .direction()
        .type("sdt", "The type of src and diff_src.", &SoftmaxSpec::src_type)
        .type("ddt", "The type of dst and diff_dst.", &SoftmaxSpec::dst_type)
        .tag("stag", "abx", "The layout of src and diff_src, as any oneDNN tag.", &SoftmaxSpec::src_tag)
        .tag("dtag", "any", "The layout of dst and diff_dst; 'any' is the source's.", &SoftmaxSpec::dst_tag)
        .strides("SRC:DST")
        .choice({"alg", "ALG", "SOFTMAX", "Under INF_AS_ZERO, a row that is all -inf gives zeros."},
                &SoftmaxSpec::algorithm, softmax_names)
        .add({"axis", "N", "1", "The dimension that rows run along, from 0."}, &SoftmaxSpec::axis, read_count)
        .drawn(draw_axis)
        .minibatch()
        .in_place()
        .attributes()
        .done();
  }

  std::unique_ptr<TensorOperation> operation() const;
};

constexpr std::array softmax_recipes{
    RowRecipe{.data = Data::large_mean, .offset = -300},  // Every exponential vanishes unless the maximum is taken off.
    RowRecipe{.data = Data::large_mean, .offset = 100, .gain = 4},  // Every one overflows.
    RowRecipe{.data = Data::masked, .masked_in_8 = 4},              // As under an attention mask.
    RowRecipe{.data = Data::masked, .masked_in_8 = 8},              //
    RowRecipe{.data = Data::masked,
              .masked_in_8 = 8,
              .deciding = -1e30},  // One entry is left, far below any first value of the maximum.
    RowRecipe{.data = Data::special_values, .deciding = NAN},  //
    RowRecipe{.data = Data::wide, .spread = Spread::wide},     //
};

constexpr std::array softmax_gradient_recipes{RowRecipe{.data = Data::large_mean, .offset = 100},
                                              RowRecipe{.data = Data::special_values, .deciding = NAN},
                                              RowRecipe{.data = Data::special_values, .spread = Spread::wild}};

class SoftmaxOperation final : public TensorOperation {
 public:
  explicit SoftmaxOperation(const SoftmaxSpec& spec)
      : TensorOperation(spec, {.driver = BENCHJIT_DRIVER_SOFTMAX,
                               .algorithm = softmax_names_for_plugins[static_cast<std::size_t>(spec.algorithm)],
                               .axis = static_cast<std::size_t>(spec.axis)}) {
    const Dims dims = spec.dims();
    const Layout layout = spec.strided_or(0, dims, spec.src_tag.layout(dims.size()));
    desc_.direction = direction_of(spec.propagation);
    desc_.algorithm = spec.algorithm;
    desc_.axis = signature().axis;
    desc_.src = {dims, spec.src_type.get(), layout};
    desc_.dst = {dims, spec.dst_type.get(), spec.result_layout(1, dims, spec.dst_tag, layout)};
    validate(desc_);
    if (is_backward()) {
      add_input(Arg::dst, desc_.dst).mixed_along = desc_.axis;
      add_input(Arg::diff_dst, desc_.dst).mixed_along = desc_.axis;
      add_result(spec, Arg::diff_src, desc_.src, Arg::diff_dst);
    } else {
      add_input(Arg::src, desc_.src).mixed_along = desc_.axis;
      add_result(spec, Arg::dst, desc_.dst, Arg::src);
    }
    desc_.attributes = attributes();
    if (has(zero_points_of(Arg::src))) skip_invalid("softmax has no zero point for src");
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Softmax>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    static_assert(static_cast<int>(SoftmaxAlgorithm::logsoftmax) ==
                  static_cast<int>(reference::SoftmaxKind::logsoftmax));
    const auto kind = static_cast<reference::SoftmaxKind>(desc_.algorithm);
    if (!is_backward())
      return reference::softmax_oracle(kind, desc_.axis, operand(Arg::src), chain(), operand(Arg::dst));
    return reference::softmax_gradient_oracle(kind, desc_.axis, operand(Arg::dst), operand(Arg::diff_dst),
                                              operand(Arg::diff_src));
  }

  std::vector<Data> kinds_of_data() const override {
    const Rows rows = rows_of(desc_.src);
    if (is_backward()) {
      const Data third = desc_.dst.type == DataType::u8 ? Data::ordinary : Data::cancelling;
      return rows.kinds_of_data(Data::masked, third, softmax_gradient_recipes.size());
    }
    return rows.kinds_of_data(Data::peaks, Data::ordinary, softmax_recipes.size());
  }

  // Backward, terms that cancel are all deciding.
  std::optional<DecidingData> deciding_data() const override {
    return is_backward() ? std::nullopt : std::optional(DecidingData{Data::peaks, reduced_dims()});
  }

  void fill(Filler& filler) const override {
    if (is_backward()) return fill_backward(filler);
    const Pass& pass = filler.pass();
    const Rows rows = rows_of(desc_.src);
    const bool has_peaks = pass.data == Data::peaks;
    // Among integers of any size, one takes all the weight.
    const bool is_small =
        has_peaks || (pass.purpose == Purpose::check && pass.data == Data::ordinary && !is_floating(desc_.src.type));
    filler.draw(Arg::src, is_small ? Spread::small : Spread::ordinary);
    // A maximum that misses one of these overflows, and a sum that misses one vanishes.
    if (has_peaks) rows.plant_in_each(filler, Arg::src, 120);
    rows.write(filler, Arg::src, softmax_recipes);
    if (is_full_check(pass)) filler.spoil_padding(Arg::src);
  }

 private:
  Dims reduced_dims() const {
    Dims reduced = desc_.src.dims;
    reduced[desc_.axis] = 1;
    return reduced;
  }

  Rows rows_of(const TensorDesc& tensor) const { return {tensor, reduced_dims()}; }

  void fill_backward(Filler& filler) const {
    const Pass& pass = filler.pass();
    const bool is_log = desc_.algorithm == SoftmaxAlgorithm::logsoftmax;
    if (pass.data == Data::cancelling) {
      filler.set(Arg::dst, is_log ? -1 : 1);
      filler.draw_cancelling(Arg::diff_dst, reduced_dims());
    } else {
      filler.draw(Arg::dst, is_log ? Spread::factors : Spread::positive);
      filler.draw(Arg::diff_dst, Spread::ordinary);
    }
    rows_of(desc_.dst).write(filler, Arg::diff_dst, softmax_gradient_recipes);
    if (!is_full_check(pass)) return;
    // What a masked entry gave.
    if (pass.data == Data::masked)
      rows_of(desc_.dst).plant_in_each(filler, Arg::dst, is_log ? -reference::infinity : 0);
    filler.spoil_padding(Arg::dst);
    filler.spoil_padding(Arg::diff_dst);
  }

  SoftmaxDesc desc_;
};

std::unique_ptr<TensorOperation> SoftmaxSpec::operation() const { return std::make_unique<SoftmaxOperation>(*this); }

}  // namespace

DriverEntry softmax_entry() {
  return {SoftmaxSpec::driver,
          "Softmax and its logarithm along any axis, forward and backward",
          "DIMS[_n\"name\"], of rank 1 to 8, such as 8x1000.",
          {"--softmax --isa=all 8x1000",
           "--softmax --dir=FWD_D,BWD_D --alg=LOGSOFTMAX --sdt=bf16 --ddt=bf16 --axis=3 2x12x64x64"},
          FieldDriver<SoftmaxSpec>::create,
          "%dir%,%sdt%,%ddt%,%stag%,%dtag%,%alg%,%axis%"};
}

}  // namespace benchjit::driver
