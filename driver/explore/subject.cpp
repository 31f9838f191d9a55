#include "driver/explore/subject.hpp"

#include <algorithm>
#include <map>

#include "driver/explore/sizes_in_text.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

std::string_view option_named_by(std::string_view argument) {
  return argument.starts_with("--") ? split(argument.substr(2), '=').front() : "";
}

void refuse_what_picks_problems(std::string_view argument) {
  for (const std::string_view option :
       {"batch", "reset", "shard", "start", "repeats-per-prb", "buffer-prefix", "dump-prefix"}) {
    if (!equal_ignoring_case(option_named_by(argument), option)) continue;
    reject("explore draws its own problems and their data, so it takes no --{}", option);
  }
}

Settings settings_at(Thoroughness thoroughness, Settings settings) {
  settings.searches = thoroughness == Thoroughness::full;
  if (thoroughness == Thoroughness::impatient && !settings.timeout_seconds) settings.timeout_seconds = 0.5;
  return settings;
}

bool is_function(const Backend& backend) { return backend.source == Backend::Source::function; }

}  // namespace

Subject::Subject(const DriverEntry& entry, Drivers drivers, std::span<const std::string> arguments)
    : name_(entry.name), options_(drivers, entry), driver_(entry.create()) {
  for (const Option& option : driver_->options()) columns_.push_back({option});
  for (const std::string& argument : arguments) {
    try {
      read(argument);
    } catch (const std::invalid_argument& error) {
      reject("{}: {}", excerpt(argument), error.what());
    }
  }
  const Settings& settings = common().settings;
  if (settings.mode == Mode::list) reject("explore learns from what runs, so it takes no --mode=L");
  audience_.wants_model_sizes = settings.is_timed();
  audience_.takes_extremes = !settings.is_timed() && std::ranges::none_of(settings.backends, &Backend::is_foreign);
  if (std::ranges::any_of(settings.backends, is_function)) keep_to_what_functions_are_told();
}

void Subject::read(const std::string& argument) {
  if (!argument.starts_with('-')) {
    if (has_example()) reject("explore takes one problem at most, as the form of those that it draws");
    options_.expand(argument, [&](std::unique_ptr<const Problem> problem) {
      if (problem->pieces().count != 0) reject("a sweep has no shape to explore; run it without explore");
      example_ = problem->describe().descriptor;
    });
    return;
  }
  options_.apply(argument, Origin::command_line);
  for (Column& column : columns_) {
    if (!equal_ignoring_case(column.option.name, option_named_by(argument))) continue;
    const std::size_t equals = argument.find('=');
    const std::string_view list =
        equals == std::string::npos ? *column.option.bare_value : std::string_view(argument).substr(equals + 1);
    column.given = each_of(split(list, ','), [](std::string_view item) { return std::string(trimmed(item)); });
  }
}

// A plain function can't decline a type or an algorithm that it wasn't written for, so only the options in its argument
// list are drawn. The direction, the axis and --inplace are drawn too: a problem that the list can't describe is
// skipped.
void Subject::keep_to_what_functions_are_told() {
  audience_.takes_broadcasts = false;
  for (Column& column : columns_) {
    const auto is_told = [&](const Backend& backend) {
      const std::string list = lower_case(FunctionName(backend.name).arguments);
      return !is_function(backend) ||
             contains(split(replaced(replaced(list, "(", ","), ")", ","), ','), column.option.name);
    };
    column.is_drawn = contains(std::array{"dir", "axis", "inplace"}, column.option.name) ||
                      std::ranges::all_of(common().settings.backends, is_told);
  }
}

std::string Subject::draw_descriptor(const Draft& draft, std::uint64_t sizes_seed, std::int64_t elements) const {
  const Circumstances circumstances{audience_, draft.theme, sizes_seed, elements};
  Chance chance(draft.form.seed, draft.form.oddness, circumstances);
  if (!has_example()) return driver_->draw_descriptor(chance);
  SizesInText text(example_);
  const std::vector<std::int64_t> old_sizes = text.distinct_above_one();
  if (old_sizes.empty()) return example_;
  const std::vector<std::int64_t> new_sizes = chance.sizes(old_sizes.size());
  for (SizesInText::Size& size : text.sizes) {
    const auto found = std::ranges::find(old_sizes, size.value);
    if (found != old_sizes.end()) size.value = new_sizes[static_cast<std::size_t>(found - old_sizes.begin())];
  }
  return text.joined();
}

std::vector<std::string> Subject::values_of(const Draft& draft) const {
  Circumstances circumstances{.audience = audience_, .theme = draft.theme, .descriptor = draft.descriptor};
  std::vector<std::string> values;
  for (const Column& column : columns_) {
    const Gene& gene = draft.options[values.size()];
    Chance chance(gene.seed, gene.oddness, circumstances);
    std::string& value = values.emplace_back();
    if (gene.pinned) {
      value = *gene.pinned;
    } else if (!column.given.empty()) {
      value = chance.pick(column.given);
    } else if (column.is_drawn && column.option.draw) {
      value = column.option.draw(chance);
    } else if (column.is_drawn && !column.option.choices.empty()) {
      value = chance.pick(column.option.choices);
    }
    if (!value.empty()) circumstances.values[column.option.name] = value;
  }
  return values;
}

std::optional<Job> Subject::job_of(const Draft& draft) {
  std::shared_ptr<const Problem> problem;
  try {
    driver_->validate_descriptor(draft.descriptor);
    const std::vector<std::string> values = values_of(draft);
    for (std::size_t place = 0; place < values.size(); ++place)
      options_.apply(fmt::format("--{}={}", option(place).name, values[place]), Origin::command_line);
    options_.expand(draft.descriptor, [&](std::unique_ptr<const Problem> made) {
      if (!problem) problem = std::move(made);
    });
  } catch (const std::invalid_argument& error) {
    if (first_refusal_.empty()) first_refusal_ = error.what();
    return std::nullopt;
  }
  const CommonValues& values = common();
  if (values.match && !values.match->found_in(listing_line(problem->describe(), values.settings.canonical)))
    return std::nullopt;
  std::shared_ptr<const Settings>& settings = settings_[draft.thoroughness];
  if (!settings) settings = std::make_shared<const Settings>(settings_at(draft.thoroughness, values.settings));
  return Job{problem, settings};
}

Subjects subjects_for(std::span<const std::string> arguments, Drivers drivers) {
  std::vector<const DriverEntry*> named;
  std::vector<std::string> rest;
  for (const std::string& argument : arguments) {
    refuse_what_picks_problems(argument);
    const DriverEntry* entry =
        argument.starts_with('-') ? driver_named_by(argument, drivers) : find_named(argument, drivers);
    if (entry != nullptr) {
      add_once(named, entry);
    } else {
      rest.push_back(argument);
    }
  }
  Subjects subjects;
  for (const DriverEntry* entry : named) subjects.push_back(std::make_unique<Subject>(*entry, drivers, rest));
  if (!named.empty()) return subjects;

  // If no driver takes the arguments, report the error of the one that has most of those options.
  std::map<std::ptrdiff_t, std::string> complaints;
  for (const DriverEntry& entry : drivers) {
    try {
      subjects.push_back(std::make_unique<Subject>(entry, drivers, rest));
    } catch (const std::invalid_argument& error) {
      const std::vector<Option> options = entry.create()->options();
      const auto is_its_own = [&](const std::string& each) {
        return find_named(option_named_by(each), options) != nullptr;
      };
      complaints.emplace(std::ranges::count_if(rest, is_its_own), error.what());
    }
  }
  if (subjects.empty()) throw std::invalid_argument(complaints.rbegin()->second);
  if (subjects.size() > 1 &&
      std::ranges::any_of(subjects[0]->common().settings.backends, &Backend::has_argument_list)) {
    reject("an argument list doesn't say which operation the function is, so name its driver, such as --softmax");
  }
  return subjects;
}

}  // namespace benchjit::driver
