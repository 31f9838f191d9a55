// Looks closely at outputs that may be wrong: which elements are, what would let them through, and why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "driver/drivers/tensor/operation.hpp"
#include "driver/drivers/tensor/survey.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

reference::Rule rule_of(const Pass& pass);

// Told each element of a strip that the pass's rule rejects, until it returns false.
using Rejected = std::function<bool(std::size_t place, reference::Number got, const reference::Allowed& allowed)>;

// Takes what isn't `sure` of that strip to the definition.
void for_each_rejected(const reference::Oracle& oracle, std::size_t output, reference::Walk& walk,
                       const reference::Sure& sure, const Pass& pass, const Rejected& visit);

// Told the offset of each wrong element, from any thread.
using WrongElement = std::function<void(std::size_t offset)>;

class Inquiry {
 public:
  // `oracle` has evaluated these inputs.
  Inquiry(const TensorOperation& operation, reference::Oracle& oracle, const Pass& pass, const Buffers& buffers,
          const WrongElement& on_wrong)
      : operation_(operation), oracle_(oracle), pass_(pass), buffers_(buffers), on_wrong_(on_wrong) {}

  void examine_padding();

  // Under ONNX's conventions, every value is suspect.
  void examine_values(reference::Conventions conventions, Survey* survey,
                      const std::function<bool(std::size_t output, std::int64_t strip)>& is_suspect);

  // The mismatches shown are those nearest the start of their tensor, whichever thread found them.
  void report(Findings& findings) const;

 private:
  void survey_right_values(std::size_t output, reference::Walk& walk, Survey& survey) const;
  Mismatch describe(std::size_t output, reference::Walk& walk, std::size_t place,
                    const reference::Allowed& allowed) const;
  Mismatch mismatch_at(const reference::Operand& tensor, const reference::Index& index,
                       const reference::Number& expected) const;
  void collect(std::size_t place, std::size_t offset, Findings findings);

  const TensorOperation& operation_;
  reference::Oracle& oracle_;
  const Pass& pass_;
  const Buffers& buffers_;
  const WrongElement& on_wrong_;

  std::mutex mutex_;
  std::uint64_t count_ = 0;
  Deviations deviations_{pass_.allowances};
  std::multimap<std::pair<std::size_t, std::size_t>, Findings> earliest_;
};

}  // namespace benchjit::driver
