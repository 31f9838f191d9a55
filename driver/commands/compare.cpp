// benchjit compare
#include <stdexcept>

#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/formats/comparison_formats.hpp"
#include "driver/report/json/report_reader.hpp"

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

template <class Findings>
void present(const Findings& findings, const CompareRequest& request) {
  const auto write = parse_named("format", request.format, document_formats).value;
  if (!request.json_path.empty()) write_whole(request.json_path, [&](Output& output) { write_json(output, findings); });
  write_whole(text_path_beside(request.json_path), [&](Output& output) { write(output, to_document(findings)); });
}

}  // namespace

ExitStatus perform(const CompareRequest& request) {
  const double threshold = parse_threshold(request.threshold);
  if (request.reports.size() != (request.baseline.empty() ? 2 : 1)) {
    throw std::invalid_argument(
        "compare takes OLD.json NEW.json, or one report and --baseline=isa=NAME, backend=NAME or threads=N");
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.json_path);
  if (!request.baseline.empty()) {
    const Baseline baseline = parse_baseline(request.baseline);
    const Report report = read_report(request.reports[0]);
    present(find_speedups(report, baseline, threshold), request);
    return ExitStatus::success;
  }
  const std::vector<Report> reports = read_reports(request.reports);
  const Comparison comparison = compare_reports(reports[0], reports[1], threshold);
  present(comparison, request);
  return comparison.regressed() ? ExitStatus::failure : ExitStatus::success;
}

}  // namespace benchjit::driver
