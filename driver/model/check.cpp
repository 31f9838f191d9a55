#include "driver/model/check.hpp"

#include <algorithm>

#include "driver/model/names.hpp"

namespace benchjit::driver {

Check weaker_of(const Check& a, const Check& b) {
  return {std::max(a.rule, b.rule), a.allowances | b.allowances, std::max(a.steps, b.steps)};
}

// The text is one word and then the allowances. If steps were left out, the word says that instead of naming the rule.
std::string check_text(const Check& check) {
  std::string text;
  if (check.rule != Rule::full) text = name_in(rule_names, check.rule);
  if (check.steps != Steps::all) text = name_in(steps_names, check.steps);
  if (!text.empty() && check.allowances.any()) text += ',';
  return text + allowances_text(check.allowances);
}

Check parse_check(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(','));
  const std::string_view rest = text.substr(std::min(word.size() + 1, text.size()));
  if (const auto* rule = find_named(word, rule_names)) return {rule->value, parse_allowances(rest)};
  if (const auto* steps = find_named(word, steps_names)) return {Rule::full, parse_allowances(rest), steps->value};
  return {Rule::full, parse_allowances(text)};
}

}  // namespace benchjit::driver
