// benchjit report
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <stdexcept>

#include "driver/base/values.hpp"
#include "driver/commands/requests.hpp"
#include "driver/commands/write_whole.hpp"
#include "driver/report/formats/formats.hpp"
#include "driver/report/json/report_reader.hpp"

namespace benchjit::driver {
namespace {

const Format& chosen_format(const ConvertRequest& request) {
  if (!request.format.empty()) return parse_named("format", request.format, format_table);
  const std::string extension = lower_case(std::filesystem::path(request.output_path).extension().native());
  const auto* const format = std::ranges::find(format_table, extension, &Format::extension);
  if (format == format_table.end()) {
    throw std::invalid_argument(fmt::format("report needs --format={}", fmt::join(names_of(format_table), "|")));
  }
  return *format;
}

}  // namespace

ExitStatus perform(const ConvertRequest& request) {
  const Format& format = chosen_format(request);
  if (request.reports.size() > 1 && !format.shows_trends) {
    throw std::invalid_argument(
        fmt::format("{} takes one report; benchjit merge joins several, and html shows their trend", format.name));
  }
  for (const std::string& input : request.reports) refuse_overwriting(input, request.output_path);
  const std::vector<Report> reports = read_reports(request.reports);
  write_whole(request.output_path, [&](Output& output) { format.write(output, reports); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
