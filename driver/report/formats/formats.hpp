// The formats that a report, a comparison or speed-ups can be turned into.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/model/report.hpp"
#include "driver/report/analysis/comparison.hpp"
#include "driver/report/analysis/speedups.hpp"
#include "driver/report/text/table.hpp"

namespace benchjit::driver {

// Each shows the last of the reports. HTML also shows trends through the earlier ones.
void write_html(Output& output, std::span<const Report> reports);
void write_markdown_report(Output& output, std::span<const Report> reports);
void write_junit(Output& output, std::span<const Report> reports);
void write_csv(Output& output, std::span<const Report> reports);
void write_gbench(Output& output, std::span<const Report> reports);

struct Format {
  std::string_view name;
  std::string_view extension;
  void (*write)(Output&, std::span<const Report>);
  bool shows_trends = false;
};

inline constexpr std::array<Format, 5> format_table{{
    {"html", ".html", write_html, true},
    {"markdown", ".md", write_markdown_report},
    {"junit", ".xml", write_junit},
    {"csv", ".csv", write_csv},
    {"gbench", ".json", write_gbench},
}};

inline constexpr std::string_view incomplete_remark =
    "The report is incomplete: its run was interrupted, or a shard is missing.";

// A remark if the report is incomplete, or is only one shard.
std::vector<std::string> coverage_remarks(const Report& report);

// What went wrong in each, and how to see it again.
Table failure_table(std::span<const Result* const> failures);

Document to_document(const Comparison& comparison);
Document to_document(const Speedups& speedups);

void write_json(Output& output, const Comparison& comparison);
void write_json(Output& output, const Speedups& speedups);

}  // namespace benchjit::driver
