// Looks closely at outputs that may be wrong: which elements are, what would let them through, and why.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

reference::Rule rule_of(const Pass& pass);

// Told each element of a strip that the pass's rule rejects, until it returns false.
using Rejected = std::function<bool(std::size_t place, reference::Number got, const reference::Allowed& allowed)>;

// Takes what isn't `sure` of that strip to the definition.
void for_each_rejected(const reference::Oracle& oracle, std::size_t output, reference::Walk& walk,
                       const reference::Sure& sure, const Pass& pass, const Rejected& visit);

// Finds the fewest allowances that let every wrong element through.
class NeededAllowances {
 public:
  // For one element, which any one of these would let through.
  void add(const Allowances& any_of);
  void add(const NeededAllowances& other);

  // None where nothing lets some element through.
  std::optional<Allowances> least() const;

 private:
  static constexpr int no_ulps_do = std::numeric_limits<int>::max();

  // For each set of the three flags, the most ulps needed by an element that just those flags let through.
  std::array<int, 8> ulps_by_flags_{};
};

// Told the offset of each wrong element, from any thread.
using WrongElement = std::function<void(std::size_t offset)>;

class Inquiry {
 public:
  // `oracle` has evaluated these inputs.
  Inquiry(const TensorOperation& operation, reference::Oracle& oracle, const Pass& pass, const Buffers& buffers,
          const WrongElement& on_wrong)
      : operation_(operation), oracle_(oracle), pass_(pass), buffers_(buffers), on_wrong_(on_wrong) {}

  void examine_padding();
  void examine_values(const std::function<bool(std::size_t output, std::int64_t strip)>& is_suspect);

  // The mismatches shown are those nearest the start of their tensor, whichever thread found them.
  void report(Findings& findings) const;

 private:
  Mismatch describe(std::size_t output, reference::Walk& walk, std::size_t place,
                    const reference::Allowed& allowed) const;
  Mismatch mismatch_at(const reference::Operand& tensor, const reference::Index& index,
                       const reference::Number& expected) const;
  void collect(std::size_t place, std::size_t offset, Findings findings, const NeededAllowances& needed);

  const TensorOperation& operation_;
  reference::Oracle& oracle_;
  const Pass& pass_;
  const Buffers& buffers_;
  const WrongElement& on_wrong_;

  std::mutex mutex_;
  std::uint64_t count_ = 0;
  NeededAllowances needed_;
  std::multimap<std::pair<std::size_t, std::size_t>, Findings> earliest_;
};

}  // namespace benchjit::driver
