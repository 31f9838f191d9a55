#include "driver/drivers/prelu/options.hpp"

#include "driver/drivers/prelu/syntax.hpp"
#include "driver/model/list_option.hpp"

namespace benchjit::driver {
namespace {

class PreluDriver final : public Driver {
 public:
  std::vector<Option> options() override {
    const auto shared_tags = [](std::string_view text) {
      return std::make_shared<const PreluTags>(parse_prelu_tags(text));
    };
    return {
        choice_list_option(
            {"dir", "DIR", "FWD_D", "Forward for training or inference, which compute the same, or backward."},
            propagations_, propagation_names),
        list_option({"sdt", "SRC:WEI", "f32:f32", "Types; one stands for both. f64 and s64 pair only with themselves.",
                     names_of(prelu_type_table)},
                    types_, parse_prelu_types),
        list_option({"stag",
                     "SRC:WEI",
                     "abx:any",
                     "Layouts, as any oneDNN tags. Weights that are 'any', or left out, take the source's.",
                     {common_tags.begin(), common_tags.end()}},
                    tags_, shared_tags),
        list_option({.name = "inplace",
                     .value_name = "BOOL",
                     .default_value = "false",
                     .help = "dst is src, and diff_src is diff_dst.",
                     .choices = names_of(booleans),
                     .bare_value = "true"},
                    in_place_, parse_bool),
    };
  }

  void expand(std::string_view descriptor, const ProblemSink& sink) const override {
    const auto shape = std::make_shared<const PreluShape>(parse_prelu_shape(descriptor));
    // Reading the tags is most of a problem's cost, so it is done once for all directions and types.
    std::vector<PreluDesc> descs;
    descs.reserve(tags_.size());
    for (const auto& tags : tags_) descs.push_back(PreluProblem({.shape = shape, .types = {}, .tags = tags}, 0).desc());
    for (const Propagation propagation : propagations_) {
      for (const PreluTypes& types : types_) {
        for (std::size_t layout = 0; layout < tags_.size(); ++layout) {
          const std::uint64_t work = validated_work(descs[layout], propagation, types);
          for (const bool in_place : in_place_) {
            sink(std::make_unique<PreluProblem>(PreluSpec{shape, propagation, types, tags_[layout], in_place}, work));
          }
        }
      }
    }
  }

 private:
  static std::uint64_t validated_work(PreluDesc& desc, Propagation propagation, PreluTypes types) {
    desc.direction = direction_of(propagation);
    desc.src.type = types.src;
    desc.weights.type = types.weights;
    validate(desc);
    const std::uint64_t src = size_in_bytes(desc.src);
    const std::uint64_t weights = size_in_bytes(desc.weights);
    return desc.direction == Direction::forward ? 2 * src + weights : 3 * src + 2 * weights;
  }

  std::vector<Propagation> propagations_;
  std::vector<PreluTypes> types_;
  std::vector<std::shared_ptr<const PreluTags>> tags_;
  std::vector<bool> in_place_;
};

}  // namespace

DriverEntry prelu_entry() {
  return {
      "prelu",
      "PReLU, forward and backward, in any type, layout and broadcast",
      "SRC:WEI[_n\"name\"], of rank 1 to 8. Each dimension of WEI is 1 or that of SRC, and missing ones are 1.",
      {"--prelu --isa=all 8x3x5:1x3x1", "--prelu --dir=FWD_D,BWD_DW --sdt=f32,bf16:f32 --stag=axb,aBx16b 2x19x7x7:1x19",
       "--prelu --mode=P --batch=nets/arcface"},
      []() -> std::unique_ptr<Driver> { return std::make_unique<PreluDriver>(); }};
}

}  // namespace benchjit::driver
