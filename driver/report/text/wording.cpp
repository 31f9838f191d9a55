#include "driver/report/text/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

std::string mismatch_line(const Mismatch& mismatch) {
  std::string line = fmt::format("{}[{}]: expected {}, got {}", mismatch.tensor, fmt::join(mismatch.index, ","),
                                 value_text(mismatch.expected), value_text(mismatch.got));
  std::string_view separator = "; from ";
  for (const auto& [name, value] : mismatch.inputs) {
    line += fmt::format("{}{}={}", separator, name, value_text(value));
    separator = " ";
  }
  return printable(line);
}

std::string violation_line(const Violation& violation) {
  return fmt::format("{}: {}", name_in(violation_names, violation.kind), printable(violation.detail));
}

}  // namespace

std::string value_text(const Value& value) {
  if (const double* number = std::get_if<double>(&value); number != nullptr && std::isnan(*number)) return "nan";
  return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

std::string duration_text(double ns) {
  for (const std::string_view unit : {"ns", "us", "ms"}) {
    if (ns < 999.5) return fmt::format("{:.3g} {}", ns, unit);
    ns /= 1000;
  }
  return fmt::format("{:.2f} s", ns);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string tally_text(const Tally& counts) {
  std::string text = fmt::format("{} passed, {} failed", counts.passed, counts.failed);
  if (counts.skipped != 0) text += fmt::format(", {} skipped", counts.skipped);
  if (counts.listed != 0) text += fmt::format(", {} listed", counts.listed);
  return text;
}

std::string host_text(const Host& host) {
  return fmt::format("{}, {}", printable(host.cpu), counted(static_cast<std::size_t>(host.cores), "core"));
}

std::string problem_label(const Result& result) {
  std::string label = result.driver;
  label.append(1, ' ').append(problem_field(result, "desc"));
  for (const auto& [key, value] : result.problem) {
    if (key != "desc" && key != "name" && value != "false") {
      label.append(1, ' ').append(key).append(1, '=').append(value);
    }
  }
  const std::string_view name = problem_field(result, "name");
  return name.empty() ? label : label.append(" (").append(name).append(1, ')');
}

std::string cause_text(const Result& result) {
  if (result.mismatches.count != 0) {
    return fmt::format("errors:{} total:{}", result.mismatches.count, result.mismatches.compared);
  }
  if (result.reason.empty() && !result.violations.empty()) return violation_line(result.violations.front());
  return printable(result.reason);
}

std::vector<std::string> finding_lines(const Result& result, std::size_t most_mismatches) {
  std::vector<std::string> lines;
  std::ranges::transform(result.violations, std::back_inserter(lines), violation_line);
  const std::span first(result.mismatches.first);
  std::ranges::transform(first.first(std::min(first.size(), most_mismatches)), std::back_inserter(lines),
                         mismatch_line);
  return lines;
}

std::string repro_command(const Result& result) { return "benchjit " + result.repro; }

}  // namespace benchjit::driver
