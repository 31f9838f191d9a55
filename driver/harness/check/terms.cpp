#include "driver/harness/check/terms.hpp"

#include <algorithm>
#include <tuple>

#include "driver/base/values.hpp"
#include "driver/harness/guarded_buffer.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {

bool CheckTerms::operator<(const CheckTerms& other) const {
  return std::tie(rule, allowances, overread) < std::tie(other.rule, other.allowances, other.overread);
}

CheckTerms terms_of(const Settings& settings, const Target& target) {
  const Rule rule = settings.check.value_or(target.backend.usual_rule());
  if (target.plugin == nullptr) return {rule, settings.allowances, 0};
  return {rule, settings.allowances | target.plugin->allowances(), target.plugin->table().overread_bytes};
}

Check check_of(const Settings& settings, const Target& target) {
  if (settings.mode == Mode::run) return {.steps = Steps::executed};
  if (settings.mode == Mode::generate) return {.steps = Steps::initialized};
  const CheckTerms terms = terms_of(settings, target);
  return {terms.rule, terms.allowances,
          settings.is_timed() && !settings.checks_first ? Steps::after_timing : Steps::all};
}

std::optional<Isa> promised_isa(const Target& target, const Kernel& kernel) {
  const IsaInfo* declared = find_named(kernel.isa_used().value_or(""), isa_table);
  if (target.may_exceed_isa) return declared != nullptr ? std::optional(declared->isa) : std::nullopt;
  return declared != nullptr ? std::min(declared->isa, target.isa) : target.isa;
}

Margins machine_margins() {
  constexpr std::size_t one_vector = info(Isa::avx2).vector_bytes;
  return masked_lanes_fault() ? Margins{one_vector, one_vector} : Margins{};
}

}  // namespace benchjit::driver
