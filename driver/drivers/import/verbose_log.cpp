#include "driver/drivers/import/verbose_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <unordered_map>
#include <variant>

#include "driver/base/escape.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/base/values.hpp"
#include "driver/drivers/import/driver_lines.hpp"

namespace benchjit::driver {
namespace {

// A record's fields, counted from the one after `exec`. What stands before that differs between versions.
enum LoggedField : std::size_t {
  engine_field,
  primitive_field,
  impl_field,
  direction_field,
  tensors_field,
  attributes_field,
  parameters_field,
  dimensions_field,
  time_field
};

std::size_t find_record(std::string_view text, std::size_t from) {
  return std::min(text.find("onednn_verbose,", from), text.find("dnnl_verbose,", from));
}

// The application's own output may follow it on the line.
std::optional<double> logged_ms(std::string_view text) {
  double ms = -1;
  std::from_chars(text.data(), text.data() + text.size(), ms);
  return ms >= 0 && ms < 1e12 ? std::optional(ms) : std::nullopt;
}

// The driver's own parsers have the last word, so that a batch file never holds a line that they would refuse.
void require_one_problem(const BatchLine& line, Drivers drivers) {
  const std::unique_ptr<Driver> driver = parse_named("driver", line.driver, drivers).create();
  const std::vector<Option> options = driver->options();
  for (const Option& option : options) option.set(option.default_value);
  for (const auto& [name, value] : line.options) {
    if (!is_shell_safe(value)) refuse_value(name, value, "plain letters, digits and punctuation");
    if (!value.empty()) parse_named("option", name, options).set(value);
  }
  std::size_t problems = 0;
  driver->expand(line.descriptor, [&](std::unique_ptr<const Problem>) { ++problems; });
  if (problems != 1) throw std::invalid_argument(fmt::format("it stands for {}", counted(problems, "problem")));
}

std::string options_text(const BatchLine& line) {
  std::string text = fmt::format("--{}", line.driver);
  for (const auto& [name, value] : line.options) text += fmt::format(" --{}={}", name, value);
  return text;
}

class LogReader {
 public:
  explicit LogReader(Drivers drivers) : drivers_(drivers) {}

  void read_line(std::string_view line, std::size_t number) {
    log_.has_zero_bytes |= line.find('\0') != std::string_view::npos;
    for (const std::string_view mark : {"mkldnn_verbose", "ov_cpu_verbose"}) {
      if (line.find(mark) != std::string_view::npos) log_.other_logs.emplace(mark);
    }
    // Threads that log at once can put two records on a line.
    for (std::size_t start = find_record(line, 0); start != std::string_view::npos;) {
      const std::size_t next = find_record(line, start + 1);
      log_.has_verbose_lines = true;
      read_record(line.substr(start, next - start), number);
      start = next;
    }
  }

  VerboseLog finish() && {
    std::map<std::string_view, std::set<std::string>> options_by_driver;
    for (const Distinct& each : distinct_) {
      for (const auto& option : each.line.options) options_by_driver[each.line.driver].insert(option.first);
    }
    std::ranges::stable_sort(distinct_, std::greater<>(), [](const Distinct& each) { return each.total.ms; });
    for (auto& [line, total] : distinct_) {
      // Options stick, so each line clears those that it doesn't use.
      std::set<std::string> unused = options_by_driver[line.driver];
      for (const auto& option : line.options) unused.erase(option.first);
      for (const std::string& option : unused) line.add(option, "");
      log_.problems.push_back(
          {fmt::format("{} {}_n\"logged*{}\"", options_text(line), line.descriptor, total.calls), total});
    }
    return std::move(log_);
  }

 private:
  struct Distinct {
    BatchLine line;
    CallTotal total;
  };

  // A place among the distinct problems, or why the call has none.
  using Meaning = std::variant<std::size_t, Inexpressible, std::invalid_argument>;

  void read_record(std::string_view record, std::size_t number) {
    constexpr std::string_view exec = ",exec,";
    const std::size_t start = record.find(exec);
    if (start == std::string_view::npos) return;
    // A partition's primitives have records of their own, which hold its time.
    if (record.find(",graph,") < start) return log_.left_out["graph partitions"].add({1, 0});
    const std::vector<std::string_view> fields = split(record.substr(start + exec.size()), ',');
    const std::optional<double> ms = fields.size() > time_field ? logged_ms(fields[time_field]) : std::nullopt;
    if (!ms) return add_unusable(number, "it is cut short, or has no time", {1, 0});
    const CallTotal call{1, *ms};
    if (fields[engine_field].find("gpu") != std::string_view::npos) return log_.left_out["GPU calls"].add(call);
    if (!has_driver(fields[primitive_field]))
      return log_.left_out[printable(fields[primitive_field].substr(0, 64))].add(call);

    // A log repeats a few records very many times, so each spelling is read once.
    std::string spelling(fields[primitive_field].data(), fields[time_field].data());
    auto known = meanings_.find(spelling);
    if (known == meanings_.end()) known = meanings_.emplace(std::move(spelling), meaning_of(fields)).first;
    const Meaning& meaning = known->second;
    if (const auto* place = std::get_if<std::size_t>(&meaning)) return distinct_[*place].total.add(call);
    if (const auto* kind = std::get_if<Inexpressible>(&meaning)) return log_.left_out[kind->what()].add(call);
    add_unusable(number, std::get<std::invalid_argument>(meaning).what(), call);
  }

  Meaning meaning_of(std::span<const std::string_view> fields) {
    const std::string_view dimensions = fields[dimensions_field];
    try {
      BatchLine line =
          line_for({fields[primitive_field], fields[direction_field], fields[tensors_field], fields[attributes_field],
                    fields[parameters_field], dimensions.substr(0, dimensions.find_first_of(" _"))});
      require_one_problem(line, drivers_);
      const auto [place, is_new] = places_.try_emplace(options_text(line) + ' ' + line.descriptor, distinct_.size());
      if (is_new) distinct_.push_back({std::move(line), {}});
      return place->second;
    } catch (const Inexpressible& kind) {
      return kind;
    } catch (const std::invalid_argument& error) {
      return error;
    }
  }

  void add_unusable(std::size_t number, std::string_view cause, const CallTotal& call) {
    constexpr std::size_t listed = 10;
    if (log_.unusable++ < listed) log_.first_unusable.push_back({number, std::string(cause)});
    log_.left_out["unusable records"].add(call);
  }

  Drivers drivers_;
  VerboseLog log_;
  std::vector<Distinct> distinct_;
  std::unordered_map<std::string, Meaning> meanings_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

VerboseLog read_verbose_log(std::istream& stream, Drivers drivers) {
  LogReader log(drivers);
  LineReader lines(stream);
  while (const auto line = lines.next()) log.read_line(line->text, lines.number());
  return std::move(log).finish();
}

}  // namespace benchjit::driver
