// What `compare` and `ab` share: their threshold, and where their verdicts go.
#pragma once

#include <optional>

#include "driver/base/output.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/formats/comparison_formats.hpp"

namespace benchjit::driver {

class VerdictOutput {
 public:
  // Throws for a bad option, or a path that can't be written.
  explicit VerdictOutput(const VerdictOptions& options);

  // As a fraction.
  double threshold() const { return threshold_; }

  template <class Verdicts>
  void present(const Verdicts& verdicts) {
    if (json_) {
      write_json(*json_, verdicts);
      json_->commit();
    }
    write_whole(text_path_, [&](Output& output) { write_document_(output, to_document(verdicts)); });
  }

 private:
  double threshold_;
  void (*write_document_)(Output&, const Document&);
  std::string text_path_;
  std::optional<Output> json_;
};

}  // namespace benchjit::driver
