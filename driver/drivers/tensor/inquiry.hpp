// Looks closely at outputs that may be wrong: which elements are, what would let them through, and why.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

reference::Leeway leeway_of(const Pass& pass);

// What the pass lets through for every element alike.
reference::Slack granted_slack(const Pass& pass);

// The allowances that would each let one wrong element through.
struct Excuses {
  bool signed_zero = false;
  bool subnormals = false;
  bool nonfinite = false;
  std::optional<std::uint64_t> ulp{};

  bool are_granted_by(const Allowances& allowances) const;
};

// Finds the fewest allowances that cover every wrong element.
class Cover {
 public:
  void add(const Excuses& excuses);
  void add(const Cover& other);

  // None where some element has no excuse.
  std::optional<Allowances> least() const;

 private:
  static constexpr std::uint64_t no_excuse = ~std::uint64_t{0};

  // For each set of the three flags, the most ulps needed by an element that just those flags excuse.
  std::array<std::uint64_t, 8> ulps_by_flags_{};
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
  class StripExaminer;

  Mismatch mismatch_at(const reference::Operand& tensor, const reference::Index& index,
                       const reference::Number& expected) const;
  void collect(std::size_t place, std::size_t offset, Findings findings, const Cover& cover);

  const TensorOperation& operation_;
  reference::Oracle& oracle_;
  const Pass& pass_;
  const Buffers& buffers_;
  const WrongElement& on_wrong_;

  std::mutex mutex_;
  std::uint64_t count_ = 0;
  Cover cover_;
  std::multimap<std::pair<std::size_t, std::size_t>, Findings> earliest_;
};

}  // namespace benchjit::driver
