// Divides a run among machines.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <utility>

#include "driver/input/selection.hpp"
#include "driver/model/names.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

// FNV-1a: unlike std::hash, the same from every compiler.
constexpr std::uint64_t empty_hash = 0xcbf29ce484222325;

std::uint64_t extend_hash(std::uint64_t hash, std::string_view text) {
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

// What every shard of one run must agree on. The seed may differ, to spread the data wider.
std::string settings_line(const Settings& settings) {
  std::vector<std::string_view> words{name_in(mode_names, settings.mode)};
  for (const Isa isa : settings.isas) words.push_back(name(isa));
  for (const Backend& backend : settings.backends) words.emplace_back(backend.name);
  if (settings.prototype != Settings{}.prototype) words.push_back(name_in(prototype_names, settings.prototype));
  if (settings.check) words.push_back(name_in(rule_names, *settings.check));
  return fmt::format("{} {} {} {}", fmt::join(words, " "), fmt::join(settings.threads, ","),
                     allowances_text(settings.allowances), cold_cache_text(settings.cold_cache));
}

// Assigns each cost to a share, numbered from 1. It takes the largest first, and gives each to the share that has the
// least so far.
std::vector<int> balance(const std::vector<double>& costs, int shares) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return costs[a] > costs[b]; });
  using Load = std::pair<double, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int share = 1; share <= shares; ++share) loads.emplace(0, share);
  std::vector<int> share_of(costs.size());
  for (const std::size_t item : order) {
    const auto [load, share] = loads.top();
    loads.pop();
    loads.emplace(load + costs[item], share);
    share_of[item] = share;
  }
  return share_of;
}

}  // namespace

double cost_of(const Job& job) {
  constexpr double generating_and_auditing = 1 << 16;
  return static_cast<double>(job.piece ? job.problem->pieces().work : job.problem->work()) + generating_and_auditing;
}

void keep_shard(std::vector<Job>& jobs, Shard& shard) {
  std::unordered_map<std::uint64_t, std::size_t> group_of_hash(jobs.size());
  std::vector<std::size_t> groups;
  std::vector<double> costs;
  std::uint64_t selection = empty_hash;
  const Settings* previous = nullptr;
  std::string settings;
  for (const Job& job : jobs) {
    if (std::exchange(previous, job.settings.get()) != job.settings.get()) settings = settings_line(*job.settings);
    std::string line = listing_line(job.problem->describe(), false);
    if (job.piece) line += fmt::format(" {}", *job.piece);
    selection = extend_hash(extend_hash(selection, settings), line);
    const auto [entry, is_new] = group_of_hash.try_emplace(extend_hash(empty_hash, line), costs.size());
    if (is_new) costs.push_back(0);
    costs[entry->second] += cost_of(job);
    groups.push_back(entry->second);
  }
  shard.selection = fmt::format("{:016x}", selection);
  const std::vector<int> share_of = balance(costs, shard.count);
  std::vector<Job> kept;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (share_of[groups[job]] == shard.index) kept.push_back(std::move(jobs[job]));
  }
  jobs = std::move(kept);
}

}  // namespace benchjit::driver
