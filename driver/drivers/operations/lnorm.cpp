// --lnorm.
#include "benchjit/lnorm.hpp"

#include <cmath>

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/rows.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/lnorm.hpp"

namespace benchjit::driver {
namespace {

struct LnormFlags {
  bool given_statistics = false;
  bool scale = false;
  bool shift = false;
  bool rms = false;
};

constexpr std::array<Choice<bool LnormFlags::*>, 4> lnorm_flag_names{{
    {"G", &LnormFlags::given_statistics},
    {"C", &LnormFlags::scale},
    {"H", &LnormFlags::shift},
    {"M", &LnormFlags::rms},
}};

Spelt<LnormFlags> read_lnorm_flags(std::string_view text) {
  Spelt<LnormFlags> flags;
  if (equal_ignoring_case(text, "none")) return flags;
  for (const char& letter : text) flags.value.*parse_named("flag", {&letter, 1}, lnorm_flag_names).value = true;
  for (const auto& [letter, flag] : lnorm_flag_names) {
    if (flags.value.*flag) flags.text += letter;
  }
  return flags;
}

// A repro line has the second only if it isn't `any`.
Spelt<TagPair> read_lnorm_tags(std::string_view text) {
  Spelt<TagPair> tags = read_tag_pair(text);
  if (tags.value[1].text() == "any") tags.text = tags.value[0].text();
  return tags;
}

Spelt<float> read_lnorm_eps(std::string_view text) {
  Spelt<float> eps = read_float(text);
  if (eps.value < 0 || std::isinf(eps.value)) refuse_value("eps", text, "a finite number from 0");
  return eps;
}

std::string draw_lnorm_flags(Chance& chance) {
  if (chance.with(0.6)) return chance.pick({"", "CH", "CM"});
  std::string flags;
  for (const auto& flag : lnorm_flag_names) flags += chance.with(0.5) ? flag.name : "";
  return flags;
}

std::string draw_lnorm_eps(Chance& chance) {
  return chance.is_extreme() ? chance.pick({"7", "1e25", "3.4028235e38"}) : chance.pick({"", "1e-5", "1e-6"});
}

struct LnormSpec : SpecOfOperation<LnormSpec> {
  static constexpr std::string_view driver = "lnorm";
  static constexpr std::string_view form = "DIMS";
  static constexpr std::string_view example = "8x128x768";

  TypePair types;
  TagPair tags;
  Tag statistics_tag;
  ElementType parameter_type;
  LnormFlags flags;
  float eps = 0;

  static std::vector<Field<LnormSpec>> fields() {
    return TensorFields<LnormSpec>()
        .direction()
        .add({"dt", "SRC:DST", "f32:f32", "Types; one stands for both.", element_type_names()}, &LnormSpec::types,
             read_element_types)
        .drawn(draw_types(element_type_names(), 2))
        .add({"tag", "SRC:DST", "abx", "Layouts. With 'any', or none, dst takes the source's.", common_tags()},
             &LnormSpec::tags, read_lnorm_tags)
        .drawn(draw_tag_pair)
        .tag("stat_tag", "any", "The layout of the mean and the variance, which lack the last dimension.",
             &LnormSpec::statistics_tag)
        .strides("SRC:DST[:STAT]")
        .type("ss_dt", "The type of the scale and the shift.", &LnormSpec::parameter_type)
        .add({"flags", "FLAGS", "", "Any of G (given statistics), C (scale), H (shift) and M (RMS norm)."},
             &LnormSpec::flags, read_lnorm_flags)
        .drawn(draw_lnorm_flags)
        .add({"eps", "X", "0.0625", "Added to the variance."}, &LnormSpec::eps, read_lnorm_eps, {Shown::when_set})
        .drawn(draw_lnorm_eps)
        .in_place()
        .attributes()
        .done();
  }

  // benchdnn's timing line has the types and the tags under these keys.
  std::vector<std::pair<std::string, std::string>> timing_line_fields() const {
    return {{"sdt", std::string(types[0].name) + ':' + std::string(types[1].name)},
            {"stag", std::string(tags[0].text()) + ':' + std::string(tags[1].text())}};
  }

  std::unique_ptr<TensorOperation> operation() const;
};

// Of src's rank, with 1 for the last dimension. `any` keeps the source's order.
TensorDesc statistics_desc(const TensorDesc& src, const LnormSpec& spec) {
  const std::size_t last = src.dims.size() - 1;
  Dims dims(src.dims.begin(), src.dims.end() - 1);
  Layout layout;
  if (last > 0)
    layout = spec.strided_or(2, dims, spec.statistics_tag.is_any() ? layout : spec.statistics_tag.layout(last));
  dims.push_back(1);
  if (layout.order.empty()) return {dims, DataType::f32, {src.layout.order, {}}};
  layout.order.push_back(last);
  if (!layout.strides.empty()) layout.strides.push_back(1);
  return {dims, DataType::f32, layout};
}

constexpr std::array lnorm_recipes{
    RowRecipe{.data = Data::large_mean, .offset = 60000, .gain = 0.5},   // The mean dwarfs the spread, in f32
    RowRecipe{.data = Data::large_mean, .offset = -100, .gain = 0.125},  // and in narrower types.
    RowRecipe{.data = Data::constant, .offset = 0.7, .gain = 0},         // Constant, with a sum that isn't exact.
    RowRecipe{.data = Data::constant, .offset = -3000.1, .gain = 0},     //
    RowRecipe{.data = Data::small_spread, .gain = 0x1p-9},               // eps dwarfs the variance.
    RowRecipe{.data = Data::peaks, .gain = 0.125, .deciding = 100},      //
    RowRecipe{.data = Data::large_values,
              .offset = -30000,
              .gain = 2048,
              .deciding = 60000},                              // Differences and squares overflow f16.
    RowRecipe{.data = Data::special_values, .deciding = NAN},  //
};

class LnormOperation final : public TensorOperation {
 public:
  explicit LnormOperation(const LnormSpec& spec)
      : TensorOperation(spec, {.driver = BENCHJIT_DRIVER_LNORM,
                               .eps = spec.eps,
                               .axis = spec.shape->first.size() - 1,
                               .flags = (spec.flags.given_statistics ? +BENCHJIT_LNORM_GIVEN_STATISTICS : 0U) |
                                        (spec.flags.rms ? +BENCHJIT_LNORM_RMS : 0U)}) {
    const Dims dims = spec.dims();
    const Layout layout = spec.strided_or(0, dims, spec.tags[0].layout(dims.size()));
    desc_.direction = direction_of(spec.propagation);
    desc_.src = {dims, spec.types[0].get(), layout};
    desc_.dst = {dims, spec.types[1].get(), spec.result_layout(1, dims, spec.tags[1], layout)};
    statistics_ = statistics_desc(desc_.src, spec);
    desc_.statistics_layout = statistics_.layout;
    if (spec.propagation != Propagation::forward_inference) desc_.statistics = LnormStatistics::saved;
    if (spec.flags.given_statistics) desc_.statistics = LnormStatistics::given;
    desc_.rms = spec.flags.rms;
    if (spec.flags.scale) desc_.scale = spec.parameter_type.get();
    if (spec.flags.shift) desc_.shift = spec.parameter_type.get();
    desc_.parameter_gradients = spec.propagation == Propagation::backward;
    desc_.eps = spec.eps;
    add_tensors(spec);
    desc_.attributes = attributes();
    if (has(zero_points_of(Arg::src))) skip_invalid("lnorm has no zero point for src");
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Lnorm>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    const reference::LnormOperands operands{operand(Arg::src),
                                            operand_if_any(Arg::mean),
                                            operand_if_any(Arg::variance),
                                            operand_if_any(Arg::scale),
                                            has_given_statistics(),
                                            desc_.rms,
                                            desc_.eps};
    if (!is_backward())
      return reference::lnorm_oracle(operands, operand_if_any(Arg::shift), chain(), operand(Arg::dst));
    return reference::lnorm_gradient_oracle(
        operands, {operand(Arg::diff_dst), operand(Arg::diff_src), operand_if_any(Arg::diff_scale),
                   operand_if_any(Arg::diff_shift)});
  }

  std::vector<Data> kinds_of_data() const override {
    const Data third = has(Arg::diff_shift) && desc_.dst.type != DataType::u8 ? Data::cancelling : Data::ordinary;
    return Rows(desc_.src, statistics_.dims).kinds_of_data(Data::peaks, third, lnorm_recipes.size());
  }

  bool finds_a_mean() const override { return !reads_statistics() && !desc_.rms; }

  std::optional<DecidingData> deciding_data() const override {
    return has_given_statistics() ? std::nullopt : std::optional(DecidingData{Data::peaks, statistics_.dims});
  }

  void fill(Filler& filler) const override {
    const Pass& pass = filler.pass();
    const Rows rows(desc_.src, statistics_.dims);
    const bool has_peaks = pass.data == Data::peaks;
    // Ordinary integers are as large as a peak.
    const auto spread_of = [&](const TensorDesc& tensor) {
      return has_peaks && !is_floating(tensor.type) ? Spread::small : Spread::ordinary;
    };
    filler.draw(Arg::src, spread_of(desc_.src));
    if (has_peaks) rows.plant_in_each(filler, Arg::src, 120);
    if (has(Arg::scale)) filler.draw_factors(Arg::scale, false);
    if (has(Arg::shift)) filler.draw(Arg::shift, Spread::ordinary);
    if (reads_statistics()) {
      if (!desc_.rms) filler.draw(Arg::mean, Spread::factors);
      filler.draw(Arg::variance, Spread::positive);
    }
    if (pass.data == Data::cancelling) {
      filler.draw_cancelling(Arg::diff_dst, desc_of(Arg::diff_shift).dims);
    } else if (is_backward()) {
      filler.draw(Arg::diff_dst, spread_of(desc_.dst));
      if (has_peaks) Rows(desc_.dst, statistics_.dims).plant_in_each(filler, Arg::diff_dst, 120);
    }
    write_rows(filler, rows);
    if (!is_full_check(pass)) return;
    filler.spoil_padding(Arg::src);
    if (is_backward()) filler.spoil_padding(Arg::diff_dst);
  }

 private:
  bool has_given_statistics() const { return desc_.statistics == LnormStatistics::given; }
  bool reads_statistics() const { return is_backward() || has_given_statistics(); }

  TensorDesc row_of(DataType type) const {
    TensorDesc row{Dims(desc_.src.dims.size(), 1), type, plain_layout(desc_.src.dims.size())};
    row.dims.back() = desc_.src.dims.back();
    return row;
  }

  void add_tensors(const LnormSpec& spec) {
    const auto along_rows = has_given_statistics() ? std::nullopt : std::optional(signature().axis);
    add_input(Arg::src, desc_.src).mixed_along = along_rows;
    if (desc_.scale) {
      add_input(Arg::scale, row_of(*desc_.scale), Role::weights).mixed_along =
          is_backward() ? along_rows : std::nullopt;
    }
    if (is_backward()) {
      add_input(Arg::diff_dst, desc_.dst).mixed_along = along_rows;
      add_result(spec, Arg::diff_src, desc_.src, Arg::diff_dst);
    } else {
      if (desc_.shift) add_input(Arg::shift, row_of(*desc_.shift), Role::weights);
      add_result(spec, Arg::dst, desc_.dst, Arg::src, {Arg::src}, signature().axis);
    }
    if (desc_.statistics != LnormStatistics::computed) {
      const Role role = reads_statistics() ? Role::input : Role::output;
      if (!desc_.rms) add_input(Arg::mean, statistics_, role);
      add_input(Arg::variance, statistics_, role);
    }
    if (desc_.parameter_gradients && desc_.scale) add_output(Arg::diff_scale, row_of(*desc_.scale));
    if (desc_.parameter_gradients && desc_.shift) add_output(Arg::diff_shift, row_of(*desc_.shift));
  }

  void write_rows(Filler& filler, const Rows& rows) const {
    // A NaN in one row would hide every other row's part in diff_scale.
    const auto recipes = std::span(lnorm_recipes).first(lnorm_recipes.size() - (has(Arg::diff_scale) ? 1 : 0));
    if (!reads_statistics() || desc_.rms) return rows.write(filler, Arg::src, recipes);
    const reference::Layout means = to_reference(statistics_);
    rows.write(filler, Arg::src, recipes, [&](std::int64_t row, const RowRecipe& recipe) {
      const double mean = reference::Number::rounded(to_reference(desc_.src.type), recipe.offset).value();
      const auto offset = static_cast<std::size_t>(means.offset_of(rows.index_of(row)));
      reference::Number::rounded(reference::Type::f32, mean).store(filler.bytes(Arg::mean).data(), offset);
    });
  }

  LnormDesc desc_;
  TensorDesc statistics_;
};

std::unique_ptr<TensorOperation> LnormSpec::operation() const { return std::make_unique<LnormOperation>(*this); }

}  // namespace

DriverEntry lnorm_entry() {
  return {
      LnormSpec::driver,
      "Layer and RMS normalization over the last dimension, forward and backward",
      "DIMS[_n\"name\"], of rank 1 to 8, such as 8x128x768.",
      {"--lnorm --isa=all --flags=CH 8x768", "--lnorm --dir=FWD_I,BWD_DW --dt=bf16 --flags=CM --eps=1e-6 2x128x4096"},
      FieldDriver<LnormSpec>::create,
      "%dir%,%dt%,%tag%,%stat_tag%,%flags%"};
}

}  // namespace benchjit::driver
