#include "driver/harness/check/terms.hpp"

#include <algorithm>
#include <tuple>

#include "driver/base/values.hpp"
#include "driver/harness/check/masked_load_probe.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {

bool CheckTerms::operator<(const CheckTerms& other) const {
  return std::tie(strictness, allowances, overread) < std::tie(other.strictness, other.allowances, other.overread);
}

CheckTerms terms_of(const Settings& settings, const Target& target) {
  const Strictness usual = target.backend.kind == Backend::Kind::peer ? Strictness::loose : Strictness::exact;
  const Strictness strictness = settings.check.value_or(usual);
  if (target.plugin == nullptr) return {strictness, settings.allowances, 0};
  return {strictness, settings.allowances | target.plugin->allowances(), target.plugin->table().overread_bytes};
}

Scrutiny scrutiny_of(const Settings& settings, const Target& target) {
  if (settings.mode == Mode::run) return {Depth::executed};
  if (settings.mode == Mode::generate) return {Depth::initialized};
  const CheckTerms terms = terms_of(settings, target);
  if (settings.is_timed() && !settings.checks_first) return {Depth::after_timing, terms.allowances};
  return {terms.strictness == Strictness::loose ? Depth::loose : Depth::exact, terms.allowances};
}

std::optional<Isa> promised_isa(const Target& target, const Kernel& kernel) {
  const IsaInfo* declared = find_named(kernel.isa_used().value_or(""), isa_table);
  if (target.may_exceed_isa) return declared != nullptr ? std::optional(declared->isa) : std::nullopt;
  return declared != nullptr ? std::min(declared->isa, target.isa) : target.isa;
}

Slack machine_slack() {
  constexpr std::size_t one_vector = info(Isa::avx2).vector_bytes;
  return masked_lanes_fault() ? Slack{one_vector, one_vector} : Slack{};
}

}  // namespace benchjit::driver
