#include "driver/report/text/target_key.hpp"

#include <algorithm>

#include "driver/base/isa_names.hpp"
#include "driver/base/text.hpp"
#include "driver/model/settings.hpp"

namespace benchjit::driver {

TargetKey::TargetKey(const Result& result) : backend(result.backend), isa(result.isa), threads(result.threads) {
  const auto known = find_isa(isa);
  isa_rank = known ? static_cast<std::size_t>(*known) : isa_table.size();
}

std::string target_name(const TargetKey& target, const std::set<TargetKey>& among) {
  std::string name = target.isa;
  if (std::ranges::any_of(among, [](const TargetKey& other) { return other.backend != Backend{}.name; })) {
    name = target.backend + ' ' + name;
  }
  if (std::ranges::any_of(among, [&](const TargetKey& other) { return other.threads != target.threads; })) {
    name += ", " + counted(static_cast<std::size_t>(target.threads), "thread");
  }
  return name;
}

}  // namespace benchjit::driver
