// The options and descriptors of --simd.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/drivers/modelled/entries.hpp"
#include "driver/drivers/simd/plan.hpp"
#include "driver/model/fields.hpp"

namespace benchjit::driver {
namespace {

constexpr Choice<DataType> named(DataType type) { return {name(type), type}; }

constexpr std::array lane_type_names{named(DataType::f32), named(DataType::f64), named(DataType::s32),
                                     named(DataType::u32), named(DataType::s64), named(DataType::u64)};

constexpr auto width_names = std::to_array<Choice<int>>({{"native", native_lanes}, {"1", 1}, {"8", 8}, {"16", 16}});
constexpr auto alias_names = std::to_array<Choice<Alias>>({{"none", Alias::none},
                                                           {"dst=a", Alias::dst_a},
                                                           {"dst=b", Alias::dst_b},
                                                           {"a=b", Alias::a_b},
                                                           {"all", Alias::all}});
constexpr auto pressure_names = std::to_array<Choice<Pressure>>({{"none", Pressure::none}, {"full", Pressure::full}});

struct SimdProblem : SimdSpec {
  static constexpr std::string_view driver = "simd";

  static std::vector<Field<SimdProblem>> fields() {
    auto types = choice_field<SimdProblem>({"dt", "TYPE", "f32,f64,s32,u32,s64,u64", "The lanes' type."},
                                           &SimdSpec::type, lane_type_names);
    types.restrict = [](const SimdProblem& problem) {
      return problem.operation->applies_to(problem.type) ? std::optional(name(problem.type)) : std::nullopt;
    };
    auto aliases = choice_field<SimdProblem>(
        {"alias", "ALIAS", "none,dst=a,dst=b,a=b,all", "Which operands are the same registers."}, &SimdSpec::alias,
        alias_names);
    aliases.restrict = [](const SimdProblem& problem) {
      return std::optional(name_in(alias_names, alias_within(*problem.operation, problem.alias)));
    };
    return {
        types,
        choice_field<SimdProblem>({"width", "LANES", "native,1,8,16", "The lanes in a logical vector."},
                                  &SimdSpec::width, width_names),
        aliases,
        choice_field<SimdProblem>({"pressure", "PRESSURE", "none,full", "Under full, no register is free for scratch."},
                                  &SimdSpec::pressure, pressure_names)};
  }

  static std::vector<SimdProblem> parse(std::string_view descriptor) {
    std::span<const SimdOperation> named = simd_operations();
    if (!equal_ignoring_case(descriptor, "all")) named = {&parse_named("operation", descriptor, named), 1};
    std::vector<SimdProblem> problems;
    for (const SimdOperation& each : named) problems.emplace_back().operation = &each;
    return problems;
  }

  static std::string draw(Chance& chance) { return std::string(chance.pick(simd_operations()).name); }

  std::string descriptor() const { return std::string(operation->name); }
};

// Naming an operation that is for none of the types is an error.
class SimdDriver final : public FieldDriver<SimdProblem> {
 public:
  void expand(std::string_view descriptor, const ProblemSink& sink) const override {
    bool has_problems = false;
    FieldDriver::expand(descriptor, [&](std::unique_ptr<const Problem> problem) {
      has_problems = true;
      sink(std::move(problem));
    });
    if (has_problems) return;
    const SimdOperation& operation = *SimdProblem::parse(descriptor).front().operation;
    std::vector<std::string_view> names;
    for (const auto& type : lane_type_names) {
      if (operation.applies_to(type.value)) names.push_back(type.name);
    }
    reject("{} is for {}, and --dt names none of them", operation.name, fmt::join(names, ", "));
  }
};

}  // namespace

DriverEntry simd_entry() {
  static const std::string syntax = fmt::format("all, or one of: {}.", fmt::join(names_of(simd_operations()), " "));
  return {SimdProblem::driver,
          "Uniform vector operations, for every aliasing of their operands",
          syntax,
          {"--simd --isa=all --dt=f32 --alias=dst=b --pressure=full sub",
           "--simd --isa=all --dt=s64,u64 --width=16 mul min shr", "--simd --dt=s32 --pressure=none simd_size lane_id"},
          []() -> std::unique_ptr<Driver> { return std::make_unique<SimdDriver>(); }};
}

}  // namespace benchjit::driver
