#include "driver/base/isa_names.hpp"

#include "benchjit/cpu.hpp"
#include "driver/base/values.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<Isa>, 12> onednn_isas{{
    {"avx2_vnni", Isa::avx2},
    {"avx2_vnni_2", Isa::avx2},
    {"avx512_core_fp16", Isa::avx512_core_bf16},
    {"avx512_core_amx", Isa::avx512_core_bf16},
    {"avx512_core_amx_fp16", Isa::avx512_core_bf16},
    {"avx10_1_512", Isa::avx512_core_bf16},
    {"avx10_1_512_amx", Isa::avx512_core_bf16},
    {"avx10_1_512_amx_fp16", Isa::avx512_core_bf16},
    {"avx10_2", Isa::avx512_core_bf16},
    {"avx10_2_512", Isa::avx512_core_bf16},
    {"avx10_2_amx_2", Isa::avx512_core_bf16},
    {"avx10_2_512_amx_2", Isa::avx512_core_bf16},
}};

Isa isa_cap() {
  // oneDNN takes the first of these that is set.
  for (const char* const variable : {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"}) {
    const std::string name = lower_case(environment_value(variable));
    if (name.empty()) continue;
    if (name == "all" || name == "default") break;
    const auto isa = find_isa(name);
    if (!isa) refuse_name(variable, name, names_of(isa_table));
    return *isa;
  }
  return isa_table.back().isa;
}

}  // namespace

std::optional<Isa> find_isa(std::string_view name) {
  if (const auto* row = find_named(name, isa_table)) return row->isa;
  if (const auto* row = find_named(name, onednn_isas)) return row->value;
  return std::nullopt;
}

std::vector<Isa> usable_isas() {
  const Isa cap = isa_cap();
  std::vector<Isa> isas;
  for (const IsaInfo& row : isa_table) {
    if (row.isa <= cap && host_supports(row.isa)) isas.push_back(row.isa);
  }
  return isas;
}

std::vector<Isa> parse_isas(std::string_view item) {
  if (const auto isa = find_isa(item)) return {*isa};
  const bool all = equal_ignoring_case(item, "all");
  if (!all && !equal_ignoring_case(item, "native")) refuse_name("ISA", item, isa_choices());
  std::vector<Isa> usable = usable_isas();
  // If the CPU has no ISA of ours, return the lowest, so that problems are skipped with that as the reason.
  if (usable.empty()) return {isa_table.front().isa};
  if (all) return usable;
  return {usable.back()};
}

std::vector<std::string_view> isa_choices() {
  std::vector<std::string_view> names = names_of(isa_table);
  names.insert(names.end(), {"native", "all"});
  return names;
}

}  // namespace benchjit::driver
