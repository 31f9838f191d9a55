// --reduction.
#include "benchjit/reduction.hpp"

#include <bit>
#include <cmath>

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/rows.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/reduction.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<ReductionAlgorithm>, 9> reduction_names{{
    {"max", ReductionAlgorithm::max},
    {"min", ReductionAlgorithm::min},
    {"sum", ReductionAlgorithm::sum},
    {"mul", ReductionAlgorithm::mul},
    {"mean", ReductionAlgorithm::mean},
    {"norm_lp_max", ReductionAlgorithm::norm_lp_max},
    {"norm_lp_sum", ReductionAlgorithm::norm_lp_sum},
    {"norm_lp_power_p_max", ReductionAlgorithm::norm_lp_power_p_max},
    {"norm_lp_power_p_sum", ReductionAlgorithm::norm_lp_power_p_sum},
}};

// oneDNN's logs put `reduction_` before a name.
Spelt<ReductionAlgorithm> read_reduction_algorithm(std::string_view text) {
  return choice_reader("algorithm", reduction_names)(replaced(lower_case(text), "reduction_", ""));
}

bool has_drawn_a_norm(const Chance& chance) { return chance.value_of("alg").find("norm") != std::string::npos; }

std::string draw_power(Chance& chance) {
  if (!has_drawn_a_norm(chance)) return "";
  return chance.is_extreme() ? chance.pick({"100", "3e38"}) : chance.pick({"1", "2", "2", "2", "2.5", "3"});
}

std::string draw_norm_eps(Chance& chance) {
  if (!has_drawn_a_norm(chance)) return "";
  return chance.is_extreme() ? draw_number(chance) : chance.pick({"0", "0", "1e-6", "0.5"});
}

struct ReductionSpec : SpecOfOperation<ReductionSpec> {
  static constexpr std::string_view driver = "reduction";
  static constexpr std::string_view form = "SRC:DST";
  static constexpr std::string_view example = "8x3x5:8x3x1";

  ElementType src_type;
  ElementType dst_type;
  Tag src_tag;
  Tag dst_tag;
  ReductionAlgorithm algorithm{};
  float p = 1;
  float eps = 0;

  static std::vector<Field<ReductionSpec>> fields() {
    return TensorFields<ReductionSpec>()
        .type("sdt", "The source's type.", &ReductionSpec::src_type)
        .type("ddt", "The result's type.", &ReductionSpec::dst_type)
        .tag("stag", "abx", "The source's layout, as any oneDNN tag.", &ReductionSpec::src_tag)
        .tag("dtag", "any", "The result's layout; 'any' follows the source's.", &ReductionSpec::dst_tag)
        .strides("SRC:DST")
        .add({"alg", "ALG", "sum", "What is made of the elements.", names_of(reduction_names)},
             &ReductionSpec::algorithm, read_reduction_algorithm)
        .add({"p", "X", "1", "A norm's power, from 1."}, &ReductionSpec::p, read_float)
        .drawn(draw_power)
        .add({"eps", "X", "0", "What a norm's sum is raised to, or by."}, &ReductionSpec::eps, read_float)
        .drawn(draw_norm_eps)
        .attributes()
        .done();
  }

  static std::string draw(Chance& chance) {
    const Dims dims = draw_dims(chance);
    Dims result = chance.with(0.4) ? dims : draw_part_of(dims, chance);
    if (result == dims && !chance.is_extreme()) result.back() = 1;
    return pair_text(dims, result);
  }

  std::unique_ptr<TensorOperation> operation() const;
};

// The source's layout, without the blocks of the dimensions that are reduced.
Layout reduced_layout(const TensorDesc& src, const Dims& dst) {
  Layout layout = src.layout;
  std::erase_if(layout.blocks, [&](const Block& block) { return dst[block.dim] != src.dims[block.dim]; });
  return layout;
}

class ReductionOperation final : public TensorOperation {
  using enum ReductionAlgorithm;

 public:
  explicit ReductionOperation(const ReductionSpec& spec)
      : TensorOperation(spec, {.driver = BENCHJIT_DRIVER_REDUCTION,
                               .algorithm = name_in(reduction_names, spec.algorithm),
                               .p = spec.p,
                               .eps = spec.eps}) {
    const Shape& shape = *spec.shape;
    desc_.algorithm = spec.algorithm;
    desc_.src = {shape.first, spec.src_type.get(),
                 spec.strided_or(0, shape.first, spec.src_tag.layout(shape.first.size()))};
    desc_.dst = {shape.second, spec.dst_type.get(),
                 spec.result_layout(1, shape.second, spec.dst_tag, reduced_layout(desc_.src, shape.second))};
    desc_.p = spec.p;
    desc_.eps = spec.eps;
    if (is_norm() && spec.p < 1) skip_invalid("a norm with p below 1");
    if (is_norm()) require_finite("p or eps", double{spec.p} + std::abs(spec.eps));
    validate(desc_);
    add_input(Arg::src, desc_.src);
    add_result(spec, Arg::dst, desc_.dst, Arg::src);
    desc_.attributes = attributes();
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Reduction>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    static_assert(static_cast<int>(norm_lp_power_p_sum) ==
                  static_cast<int>(reference::ReductionKind::norm_lp_power_p_sum));
    return reference::reduction_oracle({static_cast<reference::ReductionKind>(desc_.algorithm), operand(Arg::src),
                                        operand(Arg::dst), desc_.p, desc_.eps, chain()});
  }

  std::vector<Data> kinds_of_data() const override {
    return rows().kinds_of_data(desc_.algorithm <= min ? Data::peaks : Data::ordinary,
                                cancels() ? Data::cancelling : Data::lone_terms, recipes().size());
  }

  // Where terms cancel, losing any one of them already changes the result, so no further calls are needed. The
  // exception is a result too coarse to show one term.
  std::optional<DecidingData> deciding_data() const override {
    const bool is_coarse = bytes_of(desc_.dst.type) == 1 || (desc_.algorithm == mean && !is_floating(desc_.dst.type));
    return cancels() && !is_coarse ? std::nullopt : std::optional(DecidingData{Data::lone_terms, desc_.dst.dims});
  }

  void fill(Filler& filler) const override {
    const Pass& pass = filler.pass();
    const Rows all = rows();
    if (desc_.algorithm == mul) {
      // Products stay in range, and a lost -1 shows.
      filler.set(Arg::src, is_signed() ? -1 : 1);
      all.plant_in_each(filler, Arg::src, 2 + pass.index % 2);
    } else if (pass.data == Data::cancelling) {
      filler.draw_cancelling(Arg::src, desc_.dst.dims);
    } else if (pass.data == Data::lone_terms) {
      // The other terms are 0, so that the deciding one shows even in a narrow result.
      filler.set(Arg::src, desc_.algorithm == min ? 5 : 0);
      all.plant_in_each(filler, Arg::src, desc_.algorithm == mean ? term_that_shows_in_a_mean() : 3);
    } else if (pass.data == Data::peaks) {
      filler.draw(Arg::src, Spread::factors);
      all.plant_in_each(filler, Arg::src, desc_.algorithm == max ? 120 : -120);
    } else {
      filler.draw(Arg::src, Spread::ordinary);
    }
    all.write(filler, Arg::src, recipes());
    if (is_full_check(pass)) filler.spoil_padding(Arg::src);
  }

 private:
  bool is_norm() const { return desc_.algorithm >= norm_lp_max; }
  bool is_signed() const { return desc_.src.type != DataType::u8; }
  bool cancels() const { return (desc_.algorithm == sum || desc_.algorithm == mean) && is_signed(); }
  Rows rows() const { return {desc_.src, desc_.dst.dims}; }

  // A power of two, so that the sum is still exact, and as large as the row is long if the type holds that.
  double term_that_shows_in_a_mean() const {
    auto term = static_cast<double>(std::bit_ceil(2 * static_cast<std::uint64_t>(rows().length())));
    while (reference::Number::rounded(to_reference(desc_.src.type), term).value() != term) term /= 2;
    return term;
  }

  std::vector<RowRecipe> recipes() const {
    const bool is_float = is_floating(desc_.src.type);
    // Of s32, f32 can hold neither the deciding element nor the difference between it and its neighbours.
    const bool is_s32 = desc_.src.type == DataType::s32;
    constexpr double past_f32 = 0x1p30 + 33;
    std::vector<RowRecipe> all{{.data = Data::special_values, .spread = Spread::wild}};
    if (desc_.algorithm <= min) {
      // A kernel may wrongly start from 0, or from the type's last finite value. These rows lie wholly beyond each of
      // those.
      const double direction = desc_.algorithm == max ? -1 : 1;
      all.push_back({.data = Data::large_mean, .offset = 100 * direction});
      all.push_back({.data = Data::special_values, .offset = direction * INFINITY});
      if (is_float) all.push_back({.data = Data::special_values, .deciding = NAN});
      if (is_s32)
        all.push_back(
            {.data = Data::large_values, .offset = -0x1p30 * direction, .gain = 4, .deciding = -past_f32 * direction});
      return all;
    }
    if (desc_.algorithm == mul) {
      const double gain = is_float ? 1 / std::sqrt(static_cast<double>(rows().length()) + 8) / 2 : 0;
      all.push_back({.data = Data::peaks, .offset = 1, .gain = gain, .deciding = is_s32 ? past_f32 : 3});
      all.push_back({.data = Data::special_values, .offset = 1, .gain = gain, .deciding = is_float ? NAN : 0});
      return all;
    }
    // Terms of one sign make a sum that grows far beyond each, and tiny ones a sum that is below eps.
    all.push_back({.data = Data::large_mean, .offset = 100});
    if (is_norm()) all.push_back({.data = Data::small_spread, .gain = 0x1p-12});
    if (is_float) all.push_back({.data = Data::special_values, .deciding = NAN});
    if (is_s32) all.push_back({.data = Data::large_values, .gain = 0, .deciding = past_f32});
    // In f16, the square of one of these overflows, and so does the sum of two, though their mean and their norm don't.
    if (desc_.src.type == DataType::f16)
      all.push_back(is_norm() ? RowRecipe{.data = Data::large_values, .deciding = 40000}
                              : RowRecipe{.data = Data::large_values, .offset = 40000, .gain = 256});
    return all;
  }

  ReductionDesc desc_;
};

std::unique_ptr<TensorOperation> ReductionSpec::operation() const {
  return std::make_unique<ReductionOperation>(*this);
}

}  // namespace

DriverEntry reduction_entry() {
  return {ReductionSpec::driver,
          "Sums, means, products, extremes and norms over any dimensions",
          "SRC:DST[_n\"name\"], of rank 1 to 8. DST has 1 for each dimension that is reduced.",
          {"--reduction --isa=all --alg=sum,max 8x3x5:8x3x1",
           "--reduction --sdt=bf16 --stag=axb --alg=norm_lp_sum --p=2 --eps=1e-6 4x64x7x7:4x64x1x1"},
          FieldDriver<ReductionSpec>::create,
          "%sdt%,%ddt%,%stag%,%dtag%,%alg%"};
}

}  // namespace benchjit::driver
