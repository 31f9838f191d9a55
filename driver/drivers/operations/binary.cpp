// --binary.
#include "benchjit/binary.hpp"

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/elementwise.hpp"

namespace benchjit::driver {
namespace {

struct BinarySpec : SpecOfOperation<BinarySpec> {
  static constexpr std::string_view driver = "binary";
  static constexpr std::string_view form = "SRC:SRC1";
  static constexpr std::string_view example = "8x3x5:1x3x1";

  TypePair source_types;
  ElementType dst_type;
  TagPair source_tags;
  Tag dst_tag;
  BinaryAlgorithm algorithm{};

  static std::vector<Field<BinarySpec>> fields() {
    return TensorFields<BinarySpec>()
        .add({"sdt", "SRC:SRC1", "f32:f32", "The sources' types; one stands for both.", element_type_names()},
             &BinarySpec::source_types, read_element_types)
        .drawn(draw_types(element_type_names(), 2))
        .type("ddt", "The result's type.", &BinarySpec::dst_type)
        .add({"stag", "SRC:SRC1", "abx:any", "The sources' layouts. With 'any', or none, the second takes the first's.",
              common_tags()},
             &BinarySpec::source_tags, read_tag_pair)
        .drawn(draw_tag_pair)
        .tag("dtag", "any", "The result's layout; 'any' is the first source's.", &BinarySpec::dst_tag)
        .strides("SRC:SRC1:DST")
        .add({"alg", "ALG", "add", "The function. A comparison gives 1 or 0.", binary_algorithm_names()},
             &BinarySpec::algorithm, read_binary_algorithm)
        .in_place("dst is the first source.")
        .attributes()
        .done();
  }

  static std::string draw(Chance& chance) {
    const Dims dims = draw_dims(chance);
    if (!chance.audience().takes_broadcasts || chance.with(0.3)) return pair_text(dims, dims);
    const Dims first = chance.is_odd() ? draw_part_of(dims, chance) : dims;
    return pair_text(first, draw_part_of(dims, chance));
  }

  std::unique_ptr<TensorOperation> operation() const;
};

class BinaryOperation final : public TensorOperation {
  using enum BinaryAlgorithm;

 public:
  explicit BinaryOperation(const BinarySpec& spec)
      : TensorOperation(spec, {BENCHJIT_DRIVER_BINARY, name(spec.algorithm)}) {
    const Shape& shape = *spec.shape;
    const Dims dims = broadcast_dims(shape.first, shape.second);
    const Layout layout = spec.strided_or(0, shape.first, spec.source_tags[0].layout(dims.size()));
    desc_.algorithm = spec.algorithm;
    desc_.src = {shape.first, spec.source_types[0].get(), layout};
    desc_.src1 = {shape.second, spec.source_types[1].get(),
                  spec.strided_or(1, shape.second, spec.source_tags[1].layout_or(layout))};
    desc_.dst = {dims, spec.dst_type.get(), spec.result_layout(2, dims, spec.dst_tag, layout)};
    if (spec.algorithm == select) desc_.condition = TensorDesc{shape.first, DataType::s8, Tag().layout_or(layout)};

    validate(desc_);
    add_input(Arg::src, desc_.src);
    add_input(Arg::src1, desc_.src1, shape.second == dims ? Role::input : Role::weights);
    if (desc_.condition) add_input(Arg::condition, *desc_.condition);
    add_result(spec, Arg::dst, desc_.dst, Arg::src, {Arg::src, Arg::src1});
    desc_.attributes = attributes();
    if (has_sum(attributes()) && in_place()) skip_invalid("a sum post-op in place");
    if (has_sum(attributes()) && shape.first != dims)
      skip_invalid("a sum post-op with a first source that is broadcast");
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Binary>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    const reference::BinaryStep step{to_reference(desc_.algorithm), operand(Arg::src1), quantization(Arg::src1),
                                     operand_if_any(Arg::condition)};
    return reference::elementwise_oracle(
        operand(Arg::src), chain(step), operand(Arg::dst),
        reference::arithmetic_for(to_reference(desc_.src.type), to_reference(desc_.src1.type)));
  }

  bool is_steady_in_place() const override { return true; }

  std::vector<Data> kinds_of_data() const override {
    const bool compares = desc_.algorithm >= ge && desc_.algorithm <= ne;
    return elementwise_kinds(compares ? Data::small_numbers : Data::wide);
  }

  void fill(Filler& filler) const override {
    const Pass& pass = filler.pass();
    const Spread spread = filler.data_spread();
    filler.draw(Arg::src, spread);
    if (desc_.condition)
      filler.draw(Arg::condition, spread == Spread::wild && pass.index == 0 ? spread : Spread::small);

    const bool scales = desc_.algorithm == mul || desc_.algorithm == div;
    if (pass.purpose == Purpose::timing && in_place() && desc_.algorithm <= div) {
      filler.set(Arg::src1, scales ? 1 : 0);
    } else if (spread != Spread::small && (desc_.src1.dims != desc_.dst.dims || (scales && spread != Spread::wild))) {
      filler.draw_factors(Arg::src1);
    } else {
      filler.draw(Arg::src1, spread);
    }
  }

 private:
  BinaryDesc desc_;
};

std::unique_ptr<TensorOperation> BinarySpec::operation() const { return std::make_unique<BinaryOperation>(*this); }

}  // namespace

DriverEntry binary_entry() {
  return {BinarySpec::driver,
          "Arithmetic, comparisons and select on two tensors, with any broadcast",
          "SRC:SRC1[_n\"name\"], of rank 1 to 8. Each dimension is the same in both or 1 in either, and those that "
          "SRC1 lacks are 1.",
          {"--binary --isa=all --alg=add,max 8x3x5:1x3x1",
           "--binary --sdt=s8:u8 --ddt=s8 --attr-scales=src:common:0.5+src1:common:2 --attr-post-ops=relu 8x1x5:1x3x5"},
          FieldDriver<BinarySpec>::create,
          "%sdt%,%ddt%,%stag%,%dtag%,%alg%"};
}

}  // namespace benchjit::driver
