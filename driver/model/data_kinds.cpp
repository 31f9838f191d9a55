#include "driver/model/data_kinds.hpp"

#include <algorithm>

namespace benchjit::driver {

void DataErrors::add(const DataErrors& more) {
  excused += more.excused;
  if (wrong > 0 && more.wrong == 0) return;
  if (wrong == 0 && more.wrong > 0) max_abs = max_rel = max_ulp = 0;
  wrong += more.wrong;
  nan += more.nan;
  max_abs = std::max(max_abs, more.max_abs);
  max_rel = std::max(max_rel, more.max_rel);
  max_ulp = std::max(max_ulp, more.max_ulp);
}

void add_errors(std::vector<DataErrors>& all, const DataErrors& more) {
  const auto same = std::ranges::find(all, more.data, &DataErrors::data);
  same == all.end() ? all.push_back(more) : same->add(more);
}

}  // namespace benchjit::driver
