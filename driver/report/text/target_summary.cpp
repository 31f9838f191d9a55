#include "driver/report/text/target_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/isa_names.hpp"
#include "driver/report/text/wording.hpp"

namespace benchjit::driver {

TargetKey::TargetKey(const Result& result) : backend(result.backend), isa(result.isa), threads(result.threads) {
  const auto known = find_isa(isa);
  isa_rank = known ? static_cast<std::size_t>(*known) : isa_table.size();
}

void TargetSummary::add(const Result& result) {
  if (result.status == Status::listed) return;
  Totals& totals = totals_[TargetKey(result)];
  totals.tally.add(result.status);
  if (!result.timing) return;
  totals.ns.add(result.timing->median_ns);
  totals.gbps.add(result.timing->gbps);
  if (result.timing->limit_ns > 0) totals.over_limit.add(result.timing->median_ns / result.timing->limit_ns);
}

Table TargetSummary::table() const {
  constexpr CellKind number = CellKind::number;
  Table table{{{"ISA", CellKind::code},
               {"backend", CellKind::code},
               {"threads", number},
               {"passed", number},
               {"failed", number},
               {"skipped", number}}};
  const bool timed = std::ranges::any_of(totals_, [](const auto& entry) { return entry.second.ns.count() != 0; });
  if (timed) {
    table.columns.insert(table.columns.end(), {{"geomean time", number}, {"GB/s", number}, {"time / limit", number}});
  }
  for (const auto& [target, totals] : totals_) {
    table.rows.push_back({target.isa, target.backend, std::to_string(target.threads),
                          std::to_string(totals.tally.passed), std::to_string(totals.tally.failed),
                          std::to_string(totals.tally.skipped)});
    if (!timed) continue;
    auto& row = table.rows.back();
    row.push_back(totals.ns.count() == 0 ? "" : duration_text(totals.ns.value()));
    row.push_back(totals.gbps.count() == 0 ? "" : fmt::format("{:.1f}", totals.gbps.value()));
    row.push_back(totals.over_limit.count() == 0 ? "" : fmt::format("{:.2f}", totals.over_limit.value()));
  }
  return table;
}

}  // namespace benchjit::driver
