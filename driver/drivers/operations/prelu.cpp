// --prelu.
#include "benchjit/prelu.hpp"

#include <cmath>

#include "driver/base/random.hpp"
#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/prelu.hpp"

namespace benchjit::driver {
namespace {

// Unsigned 32- and 64-bit lanes, the table's last two rows, are no tensor's type.
constexpr auto prelu_type_table = lane_type_table.first<lane_type_table.size() - 2>();

Spelt<DataType> read_prelu_type(std::string_view text) {
  const DataTypeInfo& row = parse_named("type", text, prelu_type_table);
  return {row.type, std::string(row.name)};
}

struct PreluSpec : SpecOfOperation<PreluSpec> {
  static constexpr std::string_view driver = "prelu";
  static constexpr std::string_view form = "SRC:WEI";
  static constexpr std::string_view example = "8x3x5:1x3x1";

  std::array<DataType, 2> types{};
  TagPair tags;

  static std::vector<Field<PreluSpec>> fields() {
    return TensorFields<PreluSpec>()
        .direction()
        .add({"sdt", "SRC:WEI", "f32:f32", "Types; one stands for both. f64 and s64 pair only with themselves.",
              names_of(prelu_type_table)},
             &PreluSpec::types, [](std::string_view text) { return read_type_pair(text, read_prelu_type); })
        .drawn(draw_types(names_of(prelu_type_table), 2))
        .add({"stag", "SRC:WEI", "abx:any",
              "Layouts, as any oneDNN tags. Weights that are 'any', or left out, take the source's.", common_tags()},
             &PreluSpec::tags, read_tag_pair)
        .drawn(draw_tag_pair)
        .in_place()
        .hints()
        .done();
  }

  static std::string draw(Chance& chance) {
    Dims dims = draw_dims(chance);
    if (!chance.audience().takes_broadcasts) return pair_text(dims, Dims(dims.size(), 1));
    // An empty batch must still clear diff_weights.
    if (chance.is_odd() && chance.with(0.1) && dims.size() > 2) dims.front() = 0;
    return pair_text(dims, draw_part_of(dims, chance));
  }

  std::unique_ptr<TensorOperation> operation() const;
};

class PreluOperation final : public TensorOperation {
 public:
  explicit PreluOperation(const PreluSpec& spec) : TensorOperation(spec, {BENCHJIT_DRIVER_PRELU}) {
    const Shape& shape = *spec.shape;
    const Tag& weights_tag = spec.tags[spec.tags[1].is_any() ? 0 : 1];
    desc_.direction = direction_of(spec.propagation);
    desc_.src = {shape.first, spec.types[0], spec.tags[0].layout(shape.first.size())};
    desc_.weights = {shape.second, spec.types[1], weights_tag.layout(shape.second.size())};
    validate(desc_);
    add_input(Arg::src, desc_.src);
    add_input(Arg::weights, desc_.weights, Role::weights);
    if (is_backward()) add_input(Arg::diff_dst, desc_.src);
    add_result(spec, result(), desc_.src, carried());
    if (is_backward()) add_output(Arg::diff_weights, desc_.weights);
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Prelu>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    return reference::prelu_oracle({operand(Arg::src), operand(Arg::weights), operand(carried()), operand(result()),
                                    operand_if_any(Arg::diff_weights)});
  }

  std::vector<Data> kinds_of_data() const override {
    // An unsigned x is never negative, so its terms are all zero.
    const bool has_sums = is_backward() && desc_.src.dims != desc_.weights.dims && desc_.src.type != DataType::u8;
    std::vector<Data> kinds = elementwise_kinds(Data::special_values);
    if (has_sums) kinds[2] = Data::cancelling;
    return kinds;
  }

  bool is_steady_in_place() const override { return true; }

  void fill(Filler& filler) const override {
    const Pass& pass = filler.pass();
    if (pass.purpose == Purpose::timing && in_place()) {
      filler.set(Arg::weights, 1);
    } else {
      filler.draw_factors(Arg::weights);
    }
    if (pass.data == Data::cancelling) {
      filler.set(Arg::src, -1);
      filler.draw_cancelling(Arg::diff_dst, desc_.weights.dims, -1);
      return;
    }
    // Other libraries may add up in any way that is right on small whole numbers.
    const bool is_small = is_backward() && pass.rule == Rule::loose && pass.purpose != Purpose::timing;
    const Spread spread = is_small ? Spread::small : filler.data_spread();
    filler.draw(Arg::src, spread);
    if (!is_backward()) return;
    filler.draw(Arg::diff_dst, spread);
    if (is_full_check(pass) && spread == Spread::ordinary) plant_unused_infinities(filler);
  }

 private:
  Arg result() const { return is_backward() ? Arg::diff_src : Arg::dst; }

  // The input that passes through where x is positive.
  Arg carried() const { return is_backward() ? Arg::diff_dst : Arg::src; }

  // Where x is positive, dy takes no part in the sum, even if it is infinite. Wild data can't show that in a long sum.
  void plant_unused_infinities(Filler& filler) const {
    const reference::Type type = to_reference(desc_.src.type);
    const std::size_t elements = filler.bytes(Arg::src).size() / bytes_of(type);
    if (!is_floating(type) || elements == 0) return;
    Random random(filler.pass().seed);
    for (int attempt = 0; attempt < 8; ++attempt) {
      const std::size_t at = random.below(elements);
      if (reference::Number::load(type, filler.bytes(Arg::src).data(), at).value() <= 0) continue;
      reference::Number::rounded(type, INFINITY).store(filler.bytes(Arg::diff_dst).data(), at);
    }
  }

  PreluDesc desc_;
};

std::unique_ptr<TensorOperation> PreluSpec::operation() const { return std::make_unique<PreluOperation>(*this); }

}  // namespace

DriverEntry prelu_entry() {
  return {
      PreluSpec::driver,
      "PReLU, forward and backward, in any type, layout and broadcast",
      "SRC:WEI[_n\"name\"], of rank 1 to 8. Each dimension of WEI is 1 or that of SRC, and missing ones are 1.",
      {"--prelu --isa=all 8x3x5:1x3x1", "--prelu --dir=FWD_D,BWD_DW --sdt=f32,bf16:f32 --stag=axb,aBx16b 2x19x7x7:1x19",
       "--prelu --mode=P --batch=nets/arcface"},
      FieldDriver<PreluSpec>::create};
}

}  // namespace benchjit::driver
