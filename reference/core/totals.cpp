#include "reference/core/totals.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

namespace benchjit::reference {
namespace {

double neutral_of(Total kind) {
  switch (kind) {
    case Total::product: return 1;
    case Total::maximum: return -std::numeric_limits<double>::infinity();
    case Total::minimum: return std::numeric_limits<double>::infinity();
    default: return 0;
  }
}

// Calls `action` with the function that joins two terms.
template <class Action>
void with_joining(Total kind, const Action& action) {
  switch (kind) {
    case Total::product: return action(std::multiplies<double>());
    case Total::maximum: return action([](double a, double b) { return std::isnan(a) ? a : greater(a, b); });
    case Total::minimum: return action([](double a, double b) { return std::isnan(a) ? a : lesser(a, b); });
    default: return action(std::plus<double>());
  }
}

template <class Join>
void join_arrays(double* __restrict into, const double* __restrict from, std::size_t count, Join join) {
  for (std::size_t i = 0; i < count; ++i) into[i] = join(into[i], from[i]);
}

// Terms that are a period apart belong to the same total, so this joins every period into the first. If the period
// divides 32, most of that is done in registers. The rest is done by folding the array in half.
template <class Join>
void fold_periods(double* terms, std::size_t size, std::size_t period, Join join) {
  constexpr std::size_t lanes = 32;
  if (size >= 2 * lanes && lanes % period == 0) {
    std::array<double, lanes> parts;
    std::copy_n(terms, lanes, parts.begin());
    std::size_t done = lanes;
    for (; done + lanes <= size; done += lanes) {
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) parts[lane] = join(parts[lane], terms[done + lane]);
    }
    std::ranges::copy(parts, terms);
    join_arrays(terms, terms + done, size - done, join);
    size = lanes;
  }
  for (std::size_t left = size / period; left > 1; left -= left / 2) {
    const std::size_t count = left / 2 * period;
    join_arrays(terms, terms + left * period - count, count, join);
  }
}

template <class Join>
double join_all(double* terms, std::size_t count, Join join) {
  if (count < 64) return std::accumulate(terms + 1, terms + count, terms[0], join);
  fold_periods(terms, count, 1, join);
  return terms[0];
}

// Knuth's two-sum.
void add_carefully(double term, double& total, double& lost) {
  const double sum = total + term;
  const double term_kept = sum - total;
  lost += (total - (sum - term_kept)) + (term - term_kept);
  total = sum;
}

template <class Join>
void join_run(double* terms, Run run, double* totals, double* lost, Join join) {
  double whole_run = 0;
  if (run.stride == 0) {
    whole_run = join_all(terms, run.length, join);
    terms = &whole_run;
    run.length = 1;
  }
  if (run.stride == 1 && lost == nullptr) return join_arrays(totals + run.partner, terms, run.length, join);
  for (std::size_t i = 0; i < run.length; ++i, run.partner += run.stride) {
    if (lost != nullptr) {
      add_carefully(terms[i], totals[run.partner], lost[run.partner]);
    } else {
      totals[run.partner] = join(totals[run.partner], terms[i]);
    }
  }
}

// Each thread has a table of its own, which pays only while totals are few beside the terms.
int threads_for(const Layout& terms, const Layout& totals, int threads) {
  const std::int64_t terms_per_total = terms.size() / std::max<std::int64_t>(totals.size(), 1);
  return static_cast<int>(std::clamp<std::int64_t>(terms_per_total / 8, 1, threads));
}

}  // namespace

std::size_t Totals::bytes_for(const Layout& terms, const Layout& totals, int threads) {
  // Beyond any machine, and small enough that adding sizes to it can't overflow.
  constexpr std::int64_t most = std::int64_t{1} << 54;
  return static_cast<std::size_t>(std::min(totals.size() * threads_for(terms, totals, threads), most)) * sizeof(double);
}

void Totals::add_up(Walker& walker, const Layout& terms, const std::vector<Totals*>& tables,
                    const Walker::Visit& visit) {
  const int threads = threads_for(terms, tables.front()->layout_, walker.threads());
  for (Totals* each : tables) {
    each->by_thread_.resize(static_cast<std::size_t>(threads));
    for (Table& table : each->by_thread_) table.totals.clear();
    each->table_of(0);
  }
  walker.for_each_strip(terms, threads, visit);
  for (Totals* each : tables) {
    each->take_all_pending(walker, terms);
    each->join_threads();
  }
}

Totals::Table& Totals::table_of(std::size_t thread) {
  Table& table = by_thread_[thread];
  if (table.totals.empty()) {
    table.totals.assign(static_cast<std::size_t>(layout_.size()), neutral_of(kind_));
    if (kind_ == Total::careful_sum) table.lost.assign(table.totals.size(), 0);
  }
  return table;
}

void Totals::take_all(Walk& walk, Room<double>& terms) {
  Table& table = table_of(walk.thread());
  double* const totals = table.totals.data();
  double* const lost = table.lost.empty() ? nullptr : table.lost.data();
  const Strips* strips = walk.partners_in(layout_);
  if (strips == nullptr) {
    std::copy_n(terms.data(), walk.size(), totals + walk.strips().start());
    return;
  }
  with_joining(kind_, [&](auto join) {
    vectorised([=, all = terms.data()] {
      fold_periods(all, strips->size(), strips->period(), join);
      strips->for_each_run([&](const Run run) { join_run(all + run.start, run, totals, lost, join); });
    });
  });
}

void Totals::take_slots(Walk& walk, const Slots& slots, Room<double>& sums) {
  if (!slots.are_shared()) return take_all(walk, sums);
  Table& table = table_of(walk.thread());
  double* const lost = table.lost.empty() ? nullptr : table.lost.data();
  slots.for_each_run([&](const Run run) { join_run(&sums[run.start], run, table.totals.data(), lost, std::plus<>()); });
}

double* Totals::pending_sums(Walk& walk) {
  std::unique_ptr<Room<double>>& pending = table_of(walk.thread()).pending;
  if (!pending) pending = std::make_unique<Room<double>>();
  return pending->data();
}

void Totals::take_pending_unless_steady(Walk& walk) {
  const Strips* strips = walk.partners_in(layout_);
  if (strips != nullptr && strips->is_steady()) return;
  Room<double>& pending = *table_of(walk.thread()).pending;
  take_all(walk, pending);
  std::fill_n(pending.begin(), walk.size(), 0);
}

void Totals::take_all_pending(Walker& walker, const Layout& terms) {
  for (Table& table : by_thread_) {
    const std::unique_ptr<Room<double>> pending = std::move(table.pending);
    if (!pending) continue;
    // No strip is longer than the first.
    Walk& walk = walker.walk(terms, 0);
    walk.seek(0);
    const Strips* strips = walk.partners_in(layout_);
    if (strips != nullptr && strips->is_steady()) take_all(walk, *pending);
  }
}

void Totals::join_threads() {
  std::vector<double>& totals = by_thread_[0].totals;
  for (Table& table : by_thread_) {
    for (std::size_t i = 0; i < std::min(table.lost.size(), table.totals.size()); ++i) {
      if (std::isfinite(table.lost[i])) table.totals[i] += table.lost[i];
    }
    if (&table.totals == &totals) continue;
    with_joining(kind_, [&](auto join) { join_arrays(totals.data(), table.totals.data(), table.totals.size(), join); });
  }
}

}  // namespace benchjit::reference
