#include "driver/model/repro.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/isa_names.hpp"
#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

bool is_timed_cold(const Settings& settings) { return settings.is_timed() && settings.cold_cache != ColdCache{}; }

// Builds a line in the order driver, where it ran, the driver's options, descriptor.
class CommandLine {
 public:
  CommandLine(const Description& problem, std::string_view dashes) : problem_(problem), dashes_(dashes) {
    text_.reserve(128);
    text_.append(dashes).append(problem.driver);
  }

  void add(std::string_view option, std::string_view value) {
    text_ += ' ';
    if (is_shell_safe(value)) {
      text_.append(dashes_).append(option).append(1, '=').append(value);
    } else {
      text_ += shell_word(fmt::format("{}{}={}", dashes_, option, value));
    }
  }

  void add_target(const Settings& settings, const std::string& backend, std::string_view isa, int threads,
                  bool canonical) {
    if (!isa.empty()) add("isa", isa);
    if (canonical || backend != Backend{}.name) add("backend", backend);
    if (canonical || settings.prototype != Settings{}.prototype) {
      const auto named = std::ranges::find(settings.backends, backend, &Backend::name);
      if (named != settings.backends.end() && named->takes_signature())
        add("signature", name_in(prototype_names, settings.prototype));
    }
    if (canonical || !settings.threads.empty()) add("threads", std::to_string(threads));
    if (is_timed_cold(settings)) add("cold-cache", cold_cache_text(settings.cold_cache));
  }

  std::string finish(bool canonical) && {
    for (const OptionValue& option : problem_.options) {
      if (canonical || !option.is_default) add(option.option, option.value);
    }
    text_.append(1, ' ').append(descriptor_token(problem_.descriptor, problem_.name));
    return std::move(text_);
  }

 private:
  const Description& problem_;
  std::string_view dashes_;
  std::string text_;
};

}  // namespace

std::string descriptor_token(std::string_view descriptor, std::string_view name) {
  std::string token(descriptor);
  if (!name.empty()) token.append("_n\"").append(name).append(1, '"');
  // Quote a name that starts with Unicode punctuation. A shell would drop the double quotes, and a curly quote at the
  // name's start would then be refused as a typing error.
  const bool starts_with_punctuation = name.starts_with("\xe2\x80");
  return is_shell_safe(descriptor) && is_shell_safe(name) && !starts_with_punctuation ? token : shell_word(token);
}

std::string identity_of(const Description& problem) {
  std::string line = "--" + std::string(problem.driver);
  for (const OptionValue& option : problem.options) {
    line.append(" --").append(option.option).append("=") += option.value;
  }
  return line.append(" ").append(problem.descriptor);
}

std::string listing_line(const Description& problem, bool canonical) {
  return CommandLine(problem, "--").finish(canonical);
}

std::string repro_line(const Description& problem, const Settings& settings, const Target& target) {
  CommandLine line(problem, "--");
  // The line gives the ISA that was asked for, not the one that the kernel reported. If none was named it says
  // `native`, so that running it again doesn't add an audit.
  line.add_target(settings, target.backend.name, target.may_exceed_isa ? "native" : name(target.isa), target.threads,
                  settings.canonical);
  if (settings.canonical || settings.seed != Settings{}.seed) line.add("seed", std::to_string(settings.seed));
  if (settings.check) line.add("check", name_in(rule_names, *settings.check));
  if (settings.allowances.any()) line.add("allow", allowances_text(settings.allowances));
  if (!settings.buffer_prefix.empty()) line.add("buffer-prefix", settings.buffer_prefix);
  if (settings.fails_reference_impls) line.add("check-ref-impl", "true");
  if (settings.is_timed()) {
    if (settings.max_ms_per_problem) line.add("max-ms-per-prb", fmt::to_string(*settings.max_ms_per_problem));
    if (settings.fixed_calls) line.add("fix-times-per-prb", std::to_string(*settings.fixed_calls));
    if (!settings.checks_first) line.add("check-first", "false");
  }
  if (settings.timeout_seconds) line.add("timeout", fmt::to_string(*settings.timeout_seconds));
  std::string text = std::move(line).finish(settings.canonical);
  // The mode comes first, where benchdnn's scripts look for it.
  return settings.mode == Mode::check ? text : fmt::format("--mode={} {}", name_in(mode_names, settings.mode), text);
}

std::vector<std::pair<std::string, std::string>> problem_fields(const Description& problem, const Settings& settings) {
  std::vector<std::pair<std::string, std::string>> fields;
  fields.reserve(2 + problem.options.size());
  fields.emplace_back("desc", problem.descriptor);
  fields.emplace_back("name", problem.name);
  for (const OptionValue& option : problem.options) fields.emplace_back(option.option, option.value);
  if (is_timed_cold(settings)) fields.emplace_back("cold-cache", cold_cache_text(settings.cold_cache));
  return fields;
}

std::string Identifier::operator()(const Description& problem, const Settings& settings, const Result& result) {
  CommandLine line(problem, "");
  if (result.status != Status::listed) {
    // A peer may have used an ISA that we have no name for.
    line.add_target(settings, result.backend, find_isa(result.isa) ? std::string_view(result.isa) : "", result.threads,
                    false);
  }
  std::string id = std::move(line).finish(false);
  const std::size_t use = ++uses_by_hash_[std::hash<std::string>{}(id)];
  if (use > 1) id += fmt::format(" #{}", use);
  return id;
}

}  // namespace benchjit::driver
