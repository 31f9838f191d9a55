#include "driver/commands/verdict_output.hpp"

#include <stdexcept>

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<void (*)(Output&, const Document&)>, 2> document_formats{{
    {"text", write_plain},
    {"markdown", write_markdown},
}};

double parse_threshold(std::string_view text) {
  const bool has_unit = text.ends_with('%');
  const double percent =
      parse_real("--threshold, in percent,", text.substr(0, text.size() - (has_unit ? 1 : 0)), 0, 100'000);
  if (!has_unit && percent > 0 && percent < 1) {
    throw std::invalid_argument(
        fmt::format("--threshold={0} could be a fraction or a percentage: write {1:g}% or {0}%", text, 100 * percent));
  }
  return percent / 100;
}

}  // namespace

VerdictOutput::VerdictOutput(const VerdictOptions& options)
    : threshold_(parse_threshold(options.threshold)),
      write_document_(parse_named("format", options.format, document_formats).value),
      text_path_(text_path_beside(options.json_path)) {
  if (!options.json_path.empty()) json_.emplace(options.json_path);
}

}  // namespace benchjit::driver
