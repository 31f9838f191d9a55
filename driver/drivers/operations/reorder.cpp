// --reorder.
#include "benchjit/reorder.hpp"

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/elementwise.hpp"

namespace benchjit::driver {
namespace {

std::string spelt_engine_crossing(std::string_view text) {
  if (!equal_ignoring_case(text, "none")) refuse_value("the value", text, "none, since there is only the CPU");
  return "none";
}

struct ReorderSpec : SpecOfOperation<ReorderSpec> {
  static constexpr std::string_view driver = "reorder";
  static constexpr std::string_view form = "DIMS";
  static constexpr std::string_view example = "8x3x5";

  ElementType src_type;
  ElementType dst_type;
  Tag src_tag;
  Tag dst_tag;
  bool has_compensation = false;

  static std::vector<Field<ReorderSpec>> fields() {
    constexpr Listing always{Shown::always};
    const Hint crossing{{"cross-engine", "KIND", "none", "Only none."}, spelt_engine_crossing};
    const Hint runtime_dims{{"runtime-dim-mask", "MASK", "0", "Kept in the repro line. It changes nothing here."},
                            [](std::string_view text) { return read_count(text).text; }};
    return TensorFields<ReorderSpec>()
        .type("sdt", "The source's type.", &ReorderSpec::src_type, always)
        .type("ddt", "The result's type.", &ReorderSpec::dst_type, always)
        .tag("stag", "abx", "The source's layout, as any oneDNN tag.", &ReorderSpec::src_tag, always)
        .tag("dtag", "abx", "The result's layout.", &ReorderSpec::dst_tag, always)
        .strides("SRC:DST")
        .add({"oflag", "FLAG:MASK", "", "A problem with compensation is skipped."}, &ReorderSpec::has_compensation,
             read_compensation, {Shown::when_set})
        .hint(crossing)
        .hint(runtime_dims, {.shown = Shown::when_set, .varies_fastest = true})
        .attributes()
        .done();
  }

  std::unique_ptr<TensorOperation> operation() const;
};

class ReorderOperation final : public TensorOperation {
 public:
  explicit ReorderOperation(const ReorderSpec& spec) : TensorOperation(spec, {BENCHJIT_DRIVER_REORDER}) {
    const Dims dims = spec.dims();
    const Layout src_layout = spec.strided_or(0, dims, spec.src_tag.layout(dims.size()));
    const Layout dst_layout = spec.strided_or(1, dims, spec.dst_tag.layout(dims.size()));
    if (spec.has_compensation) skip_left_out("--oflag");
    desc_.src = {dims, spec.src_type.get(), src_layout};
    desc_.dst = {dims, spec.dst_type.get(), dst_layout};
    add_input(Arg::src, desc_.src);
    add_result(spec, Arg::dst, desc_.dst, Arg::src);
    desc_.attributes = attributes();
    if (has_sum(attributes()) && has(zero_points_of(Arg::dst))) skip_invalid("a sum post-op with a zero point for dst");
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    return jit_kernel(*this, recent.generate<Reorder>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    return reference::elementwise_oracle(operand(Arg::src), chain(), operand(Arg::dst),
                                         reference::arithmetic_for(to_reference(desc_.src.type)));
  }

  std::vector<Data> kinds_of_data() const override { return elementwise_kinds(Data::wide); }
  void fill(Filler& filler) const override { filler.draw_each_value_or(Arg::src, filler.data_spread()); }

 private:
  ReorderDesc desc_;
};

std::unique_ptr<TensorOperation> ReorderSpec::operation() const { return std::make_unique<ReorderOperation>(*this); }

}  // namespace

DriverEntry reorder_entry() {
  return {ReorderSpec::driver,
          "Copies into another layout or type, with scales and zero points",
          "DIMS[_n\"name\"], of rank 1 to 8, such as 8x3x5.",
          {"--reorder --isa=all --stag=nchw --dtag=nhwc,nChw16c 2x19x7x7",
           "--reorder --ddt=s8 --dtag=OIhw4i16o4i --attr-scales=dst:per_dim_0 32x48x3x3"},
          FieldDriver<ReorderSpec>::create,
          "%sdt%,%ddt%,%stag%,%dtag%,%flags%"};
}

}  // namespace benchjit::driver
