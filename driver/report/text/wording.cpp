#include "driver/report/text/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "benchjit/data_type.hpp"
#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

struct Precision {
  DataType type;
  int fraction_bits;
  int least_exponent;
};

constexpr std::array<Precision, 5> narrow_precisions{{
    {DataType::f32, 23, -126},
    {DataType::bf16, 7, -126},
    {DataType::f16, 10, -14},
    {DataType::f8_e5m2, 2, -14},
    {DataType::f8_e4m3, 3, -6},
}};

double rounded_to(const Precision& precision, double value) {
  const int last_place = std::max(std::ilogb(value), precision.least_exponent) - precision.fraction_bits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

// The number with the fewest decimal digits that rounds to `value`, which is one of the type's.
double shortest_in(DataType type, double value) {
  const auto* precision = std::ranges::find(narrow_precisions, type, &Precision::type);
  // A small whole number is already as short as it can be.
  const bool is_plain = value == std::trunc(value) && std::fabs(value) < 1e5;
  if (precision == narrow_precisions.end() || !std::isfinite(value) || is_plain) return value;
  for (int digits = 1; digits <= 9; ++digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    double candidate = value;
    std::from_chars(text.data(), text.data() + text.size(), candidate);
    if (std::isfinite(candidate) && rounded_to(*precision, candidate) == value) return candidate;
  }
  return value;
}

std::string typed_text(const Mismatch& mismatch, std::string_view tensor, const Value& value) {
  const double* number = std::get_if<double>(&value);
  for (const auto& [name, type] : mismatch.types) {
    if (name == tensor && number != nullptr) return value_text(shortest_in(type, *number));
  }
  return value_text(value);
}

std::string mismatch_line(const Mismatch& mismatch) {
  std::string line = fmt::format("{}[{}]: expected {}, ", mismatch.tensor, fmt::join(mismatch.index, ","),
                                 typed_text(mismatch, mismatch.tensor, mismatch.expected));
  if (mismatch.never_written) {
    line += "but it was never written";
  } else {
    line += "got " + typed_text(mismatch, mismatch.tensor, mismatch.got);
    if (mismatch.ulp) line += fmt::format(" ({} ulp)", ulp_text(*mismatch.ulp));
  }
  std::string_view separator = "; from ";
  for (const auto& [name, value] : mismatch.inputs) {
    line += fmt::format("{}{}={}", separator, name, typed_text(mismatch, name, value));
    separator = " ";
  }
  return printable(line);
}

std::string_view data_phrase(const DataErrors& errors) {
  const DataName* known = find_named(errors.data, data_names);
  return known != nullptr ? known->phrase : errors.data;
}

std::string error_text(double error) {
  return without_padded_exponent(fmt::format("{:.{}g}", error, error < 10 ? 2 : 4));
}

// Chooses the most telling unit: near zero a tiny error is a great many ulp, and among large values a tiny relative
// error is a large absolute one.
std::string worst_error_text(const DataErrors& errors) {
  if (errors.max_ulp < 0.05) return "";
  if (errors.max_ulp < 1000) return fmt::format("{:.{}f} ulp", errors.max_ulp, errors.max_ulp < 10 ? 1 : 0);
  std::string absolute = error_text(errors.max_abs);
  std::string relative = error_text(errors.max_rel) + " of the value";
  if (errors.max_rel == 0 || errors.max_rel >= 1) return absolute;
  if (errors.max_rel < errors.max_abs) return relative;
  return errors.wrong != 0 ? fmt::format("{}, and {}", absolute, relative) : absolute;
}

std::string wrong_data_line(const DataErrors& errors) {
  std::string line = fmt::format("wrong on {}: {} value{}", data_phrase(errors), fmt::group_digits(errors.wrong),
                                 errors.wrong == 1 ? "" : "s");
  if (errors.nan != 0) line += fmt::format(", {} of them NaN", fmt::group_digits(errors.nan));
  const std::string worst = worst_error_text(errors);
  return printable(worst.empty() ? line : fmt::format("{}; worst error {}", line, worst));
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() == 1) return items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::vector<std::string> data_lines(const std::vector<DataErrors>& all) {
  std::vector<std::string> lines;
  std::vector<std::string> excused;
  std::vector<std::string> right;
  std::string_view label = "worst error ";
  for (const DataErrors& errors : all) {
    const std::string worst = worst_error_text(errors);
    if (errors.wrong != 0) {
      lines.push_back(wrong_data_line(errors));
    } else if (errors.excused != 0) {
      excused.emplace_back(data_phrase(errors));
    } else {
      right.emplace_back(data_phrase(errors));
      if (!worst.empty()) right.back() += fmt::format(" ({}{})", std::exchange(label, ""), worst);
    }
  }
  if (!excused.empty()) lines.push_back(printable("excused by its allowances on " + listed(excused)));
  if (!right.empty()) lines.push_back(printable("right on " + listed(right)));
  return lines;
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

std::string figure_text(double figure, int decimals) {
  return figure > 0 ? fmt::format("{:.{}f}", figure, decimals) : "";
}

std::string speed_text(double ns, double baseline_ns) {
  if (!(ns > 0 && baseline_ns > 0)) return "";
  return fmt::format("{:.2f}x {}", std::max(ns / baseline_ns, baseline_ns / ns),
                     ns <= baseline_ns ? "faster" : "slower");
}

double times_the_limit(const Timing& timing) { return timing.limit_ns > 0 ? timing.median_ns / timing.limit_ns : 0; }

std::string ulp_text(double ulp) {
  return ulp >= 1000 && ulp < 1e9 ? fmt::format("{:.0f}", ulp) : fmt::format("{:.{}g}", ulp, ulp < 1 ? 3 : 4);
}

std::string worst_input_text(const Result& result) {
  const double input = result.swept().worst_input;
  const auto* row = find_named(problem_field(result, "dt"), data_type_table);
  return value_text(row == nullptr ? input : shortest_in(row->type, input));
}

std::string accuracy_text(const Result& result) {
  const ErrorSummary total = result.swept();
  return fmt::format("worst error {} ulp at {}; {} of {} wrong", ulp_text(total.max_ulp), worst_input_text(result),
                     total.wrong, counted(total.inputs, "input"));
}

std::string relaxation_text(const Check& check) {
  std::vector<std::string> parts;
  if (check.steps == Steps::after_timing) parts.emplace_back("checked only after timing");
  if (check.steps == Steps::all && check.rule == Rule::loose) parts.emplace_back("loose check");
  if (check.allowances.any()) parts.push_back("allowing " + allowances_text(check.allowances));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string caveats_text(const Result& result) {
  std::string text = relaxation_text(result.check);
  if (result.timing && result.timing->packed_stayed_warm) text.append(text.empty() ? "" : "; ").append(warm_remark);
  return text;
}

std::string_view outcome_name(const Result& result) {
  const bool is_unchecked = result.status == Status::passed && !result.check.saw_values();
  return is_unchecked ? name_in(steps_names, result.check.steps) : name_in(status_names, result.status);
}

std::string tally_text(const Tally& counts) {
  std::string text = fmt::format("{} passed", counts.passed - counts.unchecked);
  if (counts.relaxed != 0) text += fmt::format(" ({} under a relaxed check)", counts.relaxed);
  if (counts.unchecked != 0) text += fmt::format(", {} only executed or initialized", counts.unchecked);
  if (counts.mistrusted != 0) text += fmt::format(", {} mistrusted", counts.mistrusted);
  text += fmt::format(", {} failed", counts.failed);
  if (counts.missing != 0) text += fmt::format(", {} couldn't run here", counts.missing);
  if (counts.skipped != counts.missing) text += fmt::format(", {} skipped", counts.skipped - counts.missing);
  if (counts.listed != 0) text += fmt::format(", {} listed", counts.listed);
  return text;
}

std::string host_text(const Host& host) {
  return fmt::format("{}, {}", printable(host.cpu), counted(static_cast<std::size_t>(host.cores), "core"));
}

std::string problem_label(const Result& result, std::string_view without_option) {
  std::string label = result.driver;
  label.append(1, ' ').append(problem_field(result, "desc"));
  for (const auto& [key, value] : result.problem) {
    if (key != "desc" && key != "name" && key != without_option && value != "false") {
      label.append(1, ' ').append(key).append(1, '=').append(value);
    }
  }
  const std::string_view name = problem_field(result, "name");
  return name.empty() ? label : label.append(" (").append(name).append(1, ')');
}

std::string short_label(const Result& result) {
  std::string label = result.driver;
  for (const auto& [key, value] : result.problem) {
    const std::string option = fmt::format("{}={}", key, value);
    if (result.repro.find("--" + option) != std::string::npos) label.append(1, ' ').append(option);
  }
  label.append(1, ' ').append(problem_field(result, "desc"));
  const std::string_view name = problem_field(result, "name");
  return name.empty() ? label : fmt::format("{} ({})", label, name);
}

bool has_cause(const Result& result) { return result.status != Status::passed && result.status != Status::listed; }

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
  std::ranges::move(data_lines(result.errors), std::back_inserter(lines));
  const std::span first(result.mismatches.first);
  std::ranges::transform(first.first(std::min(first.size(), most_mismatches)), std::back_inserter(lines),
                         mismatch_line);
  if (result.mismatches.after_timing) lines.emplace_back("the values were wrong after the kernel had been timed");
  if (const auto& beyond = result.mismatches.beyond_hints)
    lines.push_back("even with wide allowances, " + mismatch_line(*beyond));
  if (std::string hint = hint_text(result); !hint.empty()) lines.push_back(std::move(hint));
  return lines;
}

std::string hint_text(const Result& result) {
  if (!result.passes_with.empty()) return printable("passes with " + result.passes_with);
  if (result.mismatches.comes_and_goes)
    return "the same call was right when it was repeated, so the fault comes and goes";
  // A report saved by release 0.2 has only `covered_by`, which was found from one pass.
  if (const auto& allowances = result.mismatches.covered_by; allowances && allowances->any()) {
    return fmt::format("--allow={} would let these through", allowances_text(*allowances));
  }
  const bool was_diagnosed = !result.errors.empty() || (result.accuracy && result.mismatches.count != 0);
  return was_diagnosed && result.violations.empty() ? "this is more than rounding or convention" : "";
}

std::string repro_command(const Result& result) { return "benchjit " + result.repro; }

}  // namespace benchjit::driver
