// What `compare` and `ab` share: their threshold, and where their verdicts go.
#pragma once

#include <optional>

#include "driver/base/output.hpp"
#include "driver/commands/commands.hpp"
#include "driver/report/formats/formats.hpp"

namespace benchjit::driver {

class VerdictOutput {
 public:
  // Throws for a bad option, or a path that can't be written.
  explicit VerdictOutput(const Request& request)
      : threshold_(parse_threshold(request.threshold)),
        write_document_(parse_named("format", request.verdict_format, document_formats).value),
        text_path_(text_path_beside(request.json_path)) {
    if (!request.json_path.empty()) json_.emplace(request.json_path);
  }

  // A fraction, not a percentage.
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
  static constexpr std::array<Choice<void (*)(Output&, const Document&)>, 2> document_formats{{
      {"text", write_plain},
      {"markdown", write_markdown},
  }};

  static double parse_threshold(std::string_view text) {
    const bool has_unit = text.ends_with('%');
    const double percent =
        parse_real("--threshold, in percent,", text.substr(0, text.size() - (has_unit ? 1 : 0)), 0, 100'000);
    if (!has_unit && percent > 0 && percent < 1) {
      reject("--threshold={0} could be a fraction or a percentage: write {1:g}% or {0}%", text, 100 * percent);
    }
    return percent / 100;
  }

  double threshold_;
  void (*write_document_)(Output&, const Document&);
  std::string text_path_;
  std::optional<Output> json_;
};

}  // namespace benchjit::driver
