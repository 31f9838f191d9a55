#include "driver/drivers/simd/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/drivers/simd/trial.hpp"
#include "driver/model/list_option.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<DataType>, 6> lane_type_names{{{"f32", DataType::f32},
                                                           {"f64", DataType::f64},
                                                           {"s32", DataType::s32},
                                                           {"u32", DataType::u32},
                                                           {"s64", DataType::s64},
                                                           {"u64", DataType::u64}}};

class SimdDriver final : public Driver {
 public:
  std::vector<Option> options() override {
    return {
        choice_list_option({"dt", "TYPE", "f32,f64,s32,u32,s64,u64", "The lanes' type."}, types_, lane_type_names),
        choice_list_option({"width", "LANES", "native,1,8,16", "The lanes in a logical vector."}, widths_, width_names),
        choice_list_option({"alias", "ALIAS", "none,dst=a,dst=b,a=b,all", "Which operands are the same registers."},
                           aliases_, alias_names),
        choice_list_option({"pressure", "PRESSURE", "none,full", "Under full, no register is free for scratch."},
                           pressures_, pressure_names),
    };
  }

  void expand(std::string_view descriptor, const ProblemSink& sink) const override {
    const std::span<const SimdOperation> table = simd_operations();
    if (equal_ignoring_case(descriptor, "all")) {
      for (const SimdOperation& operation : table) expand(operation, sink);
      return;
    }
    const SimdOperation& operation = parse_named("operation", descriptor, table);
    if (std::ranges::none_of(types_, [&](DataType type) { return operation.applies_to(type); })) {
      refuse_types(operation);
    }
    expand(operation, sink);
  }

 private:
  [[noreturn]] static void refuse_types(const SimdOperation& operation) {
    std::vector<std::string_view> names;
    for (const auto& type : lane_type_names) {
      if (operation.applies_to(type.value)) names.push_back(type.name);
    }
    throw std::invalid_argument(
        fmt::format("{} is for {}, and --dt names none of them", operation.name, fmt::join(names, ", ")));
  }

  std::vector<Alias> distinct_aliases(const SimdOperation& operation) const {
    std::vector<Alias> distinct;
    for (const Alias wanted : aliases_) {
      const Alias alias = alias_within(operation, wanted);
      if (std::ranges::find(distinct, alias) == distinct.end()) distinct.push_back(alias);
    }
    return distinct;
  }

  void expand(const SimdOperation& operation, const ProblemSink& sink) const {
    const std::vector<Alias> aliases = distinct_aliases(operation);
    for (const DataType type : types_) {
      if (!operation.applies_to(type)) continue;
      for (const int width : widths_) {
        for (const Alias alias : aliases) {
          for (const Pressure pressure : pressures_) {
            sink(std::make_unique<ToolkitProblem<SimdSpec, SimdTrial>>(
                SimdSpec{&operation, type, width, alias, pressure}));
          }
        }
      }
    }
  }

  std::vector<DataType> types_;
  std::vector<int> widths_;
  std::vector<Alias> aliases_;
  std::vector<Pressure> pressures_;
};

}  // namespace

DriverEntry simd_entry() {
  static const std::string syntax = fmt::format("all, or one of: {}.", fmt::join(names_of(simd_operations()), " "));
  return {"simd",
          "Uniform vector operations, for every aliasing of their operands",
          syntax,
          {"--simd --isa=all --dt=f32 --alias=dst=b --pressure=full sub",
           "--simd --isa=all --dt=s64,u64 --width=16 mul min shr", "--simd --dt=s32 --pressure=none simd_size lane_id"},
          []() -> std::unique_ptr<Driver> { return std::make_unique<SimdDriver>(); }};
}

}  // namespace benchjit::driver
