// Compares a kernel's outputs with the reference, element by element.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "driver/drivers/tensor/inquiry.hpp"
#include "driver/drivers/tensor/operation.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

// As messages call the tensor at this place.
std::string shown_name(const TensorOperation& operation, std::size_t place);

// The screen passes most elements, and the definition most of the rest. A strip with any other goes to an Inquiry. What
// is computed for the first kernel of a pass serves the others: the reference's tables always, and the screen's values
// given a memo.
class TensorVerifier {
 public:
  explicit TensorVerifier(const TensorOperation& operation);

  void inputs_changed(SpecialRows special_rows = {}) {
    is_evaluated_ = is_memo_filled_ = false;
    special_rows_ = std::move(special_rows);
  }

  void verify(const Pass& pass, const Buffers& buffers, Findings& findings, const WrongElement& on_wrong = {});

  // After an ordinary pass: why it says too little, if the reference left most of an output unjudged.
  std::optional<std::string> mistrust(const Pass& pass, const Buffers& buffers);

  std::size_t working_bytes() const;
  std::size_t memo_bytes() const;

 private:
  struct StripState {
    reference::Form form{};  // Of what the memo holds.
    bool is_suspect = false;
    bool has_unjudged = false;  // Among its samples, in an ordinary pass.
  };

  bool is_right(std::size_t output, reference::Walk& walk, const Pass& pass);
  Findings inquire(const Pass& pass, const Buffers& buffers, reference::Conventions conventions, bool has_suspects,
                   const WrongElement& on_wrong);
  std::size_t memo_bytes_of(std::size_t output) const;

  const TensorOperation& operation_;
  std::unique_ptr<reference::Oracle> oracle_;
  std::vector<std::vector<StripState>> strips_;  // For each output.
  SpecialRows special_rows_;
  bool is_evaluated_ = false;
  bool is_memo_filled_ = false;
};

}  // namespace benchjit::driver
