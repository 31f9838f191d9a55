// Any CPU can generate for any ISA, so these cover the ISAs that can't run here too.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "prelu/generate/generate.hpp"
#include "problems.hpp"

namespace benchjit::prelu {
namespace {

constexpr std::array mixable_types{DataType::f32, DataType::bf16, DataType::f16,
                                   DataType::s32, DataType::s8,   DataType::u8};

RC_GTEST_PROP(Generate, EveryPlanFitsTheRegistersOfEveryIsa, ()) {
  PreluDesc desc = any_problem(std::int64_t{1} << 33);
  const Caches caches{32 << 10, 1 << 20, 32 << 20};
  const int threads = 1 + any_below(4);
  std::vector<std::pair<DataType, DataType>> types{{DataType::f64, DataType::f64}};
  if (desc.direction == Direction::forward) types.emplace_back(DataType::s64, DataType::s64);
  for (const DataType type : mixable_types) types.emplace_back(type, mixable_types[any_below(mixable_types.size())]);
  for (const auto& pair : types) {
    std::tie(desc.src.type, desc.weights.type) = pair;
    for (const IsaInfo& isa : isa_table) {
      try {
        RC_ASSERT(!generate(make_plan(desc, {isa.isa, threads, caches}), isa.isa).code.instructions().empty());
      } catch (const std::exception& error) {
        RC_LOG() << desc.src << " : " << desc.weights << " on " << isa.name << " backward "
                 << (desc.direction == Direction::backward);
        RC_FAIL(error.what());
      }
    }
  }
}

}  // namespace
}  // namespace benchjit::prelu
