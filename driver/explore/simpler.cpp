#include "driver/explore/simpler.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "driver/explore/sizes_in_text.hpp"

namespace benchjit::driver {
namespace {

using Size = SizesInText::Size;

// Simpler forms of an option's value: a `+` chain without one of its entries, or a value such as `bf16:f16` with one
// part at its default.
std::vector<std::string> parts_of(std::string_view value, std::string_view usual) {
  std::vector<std::string> values;
  const std::vector<std::string_view> entries = split(value, '+');
  for (std::size_t place = 0; entries.size() > 1 && place < entries.size(); ++place) {
    std::vector<std::string_view> rest = entries;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(place));
    values.push_back(fmt::to_string(fmt::join(rest, "+")));
  }
  const std::vector<std::string_view> usual_parts = split(usual, ':');
  for (std::size_t place = 0; usual_parts.size() > 1 && place < usual_parts.size(); ++place) {
    std::vector<std::string_view> parts = split(value, ':');
    if (parts.size() != usual_parts.size() || parts[place] == usual_parts[place]) continue;
    parts[place] = usual_parts[place];
    values.push_back(fmt::to_string(fmt::join(parts, ":")));
  }
  return values;
}

// The smaller sizes to try. A fault may need a particular tail length, or a size past some threshold, or both.
std::set<std::int64_t> sizes_below(std::int64_t size) {
  constexpr std::int64_t every_tail = 72;
  std::set<std::int64_t> sizes;
  for (std::int64_t small = 1; small <= every_tail; ++small) sizes.insert(small);
  for (std::int64_t power = 1; power < size; power *= 2) {
    sizes.insert({power, power + 1, size % power, power + size % power});
    // Finer steps would cost many large checks, and gain little.
    if (power >= size / 8) sizes.insert(size - power);
  }
  std::erase_if(sizes, [&](std::int64_t each) { return each < 1 || each >= size; });
  return sizes;
}

// Adds descriptors in which `size` is smaller. Equal numbers are changed together too, since they may be the same
// dimension of two tensors. The driver will refuse any result that makes no sense.
void add_resized(const SizesInText& text, const Size& size, bool keeps_form, std::set<std::string>& descriptors) {
  const auto add = [&](std::int64_t value, const auto& is_changed) {
    SizesInText changed = text;
    for (std::size_t place = 0; place < text.sizes.size(); ++place) {
      if (text.sizes[place].value == size.value && is_changed(text.sizes[place])) changed.sizes[place].value = value;
    }
    descriptors.insert(changed.joined());
  };
  for (const std::int64_t value : sizes_below(size.value)) {
    add(value, [](const Size&) { return true; });
    if (keeps_form) continue;
    add(value, [&](const Size& other) { return other.dim == size.dim; });
    // Changing one number alone to 1 would make a new broadcast, and a plain function can't be told of that.
    if (value > 1) add(value, [&](const Size& other) { return &other == &size; });
  }
}

// Adds descriptors without dimension `dim`. It is dropped, or merged into the next, since a fault may depend on the
// total count of elements.
void add_without(const SizesInText& text, std::size_t dim, std::set<std::string>& descriptors) {
  for (const bool is_joined : {false, true}) {
    SizesInText changed = text;
    std::vector<Size>& sizes = changed.sizes;
    for (std::size_t place = 0; place + 1 < sizes.size(); ++place) {
      if (sizes[place].dim != dim || sizes[place + 1].dim != dim + 1) continue;
      sizes[place + 1].before = sizes[place].before;
      if (is_joined) sizes[place + 1].value *= sizes[place].value;
    }
    std::erase_if(sizes, [&](const Size& size) { return size.dim == dim; });
    descriptors.insert(changed.joined());
  }
}

auto bulk_of(const Attempt& attempt) {
  const std::vector<Size> sizes = SizesInText(attempt.draft.descriptor).sizes;
  std::int64_t sum = 0;
  for (const Size& size : sizes) sum += size.value;
  return std::tuple(attempt.job.problem->work(), sizes.size(), sum);
}

}  // namespace

std::vector<Attempt> with_plainer_options(const Attempt& failed, std::optional<std::size_t> kept) {
  Subject& subject = *failed.draft.subject;
  const std::vector<std::string> values = subject.values_of(failed.draft);
  std::vector<Attempt> attempts;
  const auto add = [&](const Draft& draft) {
    const std::optional<Job> job = subject.job_of(draft);
    if (job && subject.values_of(draft) != values) attempts.push_back({draft, *job});
  };
  const auto add_with_plainest = [&](const auto& is_reset) {
    Draft draft = failed.draft;
    for (std::size_t place = 0; place < values.size(); ++place) {
      if (place != kept && is_reset(place)) draft.options[place].pinned = subject.plainest_value(place);
    }
    add(draft);
  };
  add_with_plainest([](std::size_t) { return true; });
  for (std::size_t place = 0; place < values.size(); ++place) {
    // Options with the same value are reset together too, since two types may have to agree.
    if (std::ranges::count(values, values[place]) > 1 && !values[place].empty())
      add_with_plainest([&](std::size_t other) { return values[other] == values[place]; });
    add_with_plainest([&](std::size_t other) { return other == place; });
    if (subject.is_given(place)) continue;
    for (std::string& value : parts_of(values[place], subject.option(place).default_value)) {
      Draft draft = failed.draft;
      draft.options[place].pinned = std::move(value);
      add(draft);
    }
  }
  return attempts;
}

std::vector<Attempt> with_smaller_shapes(const Attempt& failed) {
  Subject& subject = *failed.draft.subject;
  const SizesInText text(failed.draft.descriptor);
  std::set<std::string> descriptors;
  for (const Size& size : text.sizes) {
    add_resized(text, size, subject.has_example(), descriptors);
    if (!subject.has_example()) add_without(text, size.dim, descriptors);
  }
  std::vector<Attempt> attempts;
  for (const std::string& descriptor : descriptors) {
    Draft draft = failed.draft;
    draft.descriptor = descriptor;
    if (const std::optional<Job> job = subject.job_of(draft)) attempts.push_back({std::move(draft), *job});
  }
  std::erase_if(attempts, [most = bulk_of(failed)](const Attempt& attempt) { return bulk_of(attempt) >= most; });
  std::ranges::stable_sort(attempts, {}, bulk_of);
  return attempts;
}

}  // namespace benchjit::driver
