#include "driver/drivers/import/verbose_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <variant>

#include "driver/base/escape.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/base/values.hpp"
#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {
namespace {

std::size_t find_record(std::string_view text, std::size_t from) {
  return std::min(text.find("onednn_verbose,", from), text.find("dnnl_verbose,", from));
}

// Runs the line through its driver's own parsers, so that the batch file never gets a line that they would refuse.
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
  if (problems != 1) reject("it stands for {}", counted(problems, "problem"));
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

  // What a record comes to: an index into `distinct_`, or why it can't be imported.
  using Meaning = std::variant<std::size_t, Inexpressible, std::invalid_argument>;

  void read_heading(std::string_view record) {
    if (record.find(",info,oneDNN v2.") != std::string_view::npos) heading_version_ = MajorVersion::two;
    if (record.find(",info,oneDNN v3.") != std::string_view::npos) heading_version_ = MajorVersion::three;
  }

  // One process may hold two oneDNNs, so a record's own form counts before the heading.
  MajorVersion version_of(std::string_view before_exec) const {
    if (before_exec.starts_with("dnnl_verbose")) return MajorVersion::two;
    return before_exec.ends_with(",primitive") ? MajorVersion::three : heading_version_;
  }

  void read_record(std::string_view record, std::size_t number) {
    constexpr std::string_view exec = ",exec,";
    const std::size_t start = record.find(exec);
    if (start == std::string_view::npos) return read_heading(record);
    // A graph partition's time isn't counted, because its primitives have their own records.
    if (record.find(",graph,") < start) return log_.left_out["graph partitions"].add({1, 0});
    std::string text(record.substr(start + exec.size()));
    const std::vector<std::string_view> fields = cut_into_fields(text);
    const std::optional<double> ms = logged_ms(fields);
    if (!ms) return add_unusable(number, "it is cut short, or has no time", {1, 0});
    const CallTotal call{1, *ms};
    if (fields[engine_field].find("gpu") != std::string_view::npos) return log_.left_out["GPU calls"].add(call);
    if (!has_driver(fields[primitive_field]))
      return log_.left_out[printable(fields[primitive_field].substr(0, 64))].add(call);

    // A log repeats a few records very many times, so each spelling is read once.
    std::string spelling(fields[primitive_field].data(), fields[time_field].data());
    const MajorVersion version = version_of(record.substr(0, start));
    auto& meanings = meanings_[version];
    auto known = meanings.find(spelling);
    if (known == meanings.end()) known = meanings.emplace(std::move(spelling), meaning_of(fields, version)).first;
    const Meaning& meaning = known->second;
    if (const auto* place = std::get_if<std::size_t>(&meaning)) return distinct_[*place].total.add(call);
    if (const auto* kind = std::get_if<Inexpressible>(&meaning)) return log_.left_out[kind->what()].add(call);
    add_unusable(number, std::get<std::invalid_argument>(meaning).what(), call);
  }

  Meaning meaning_of(std::span<const std::string_view> fields, MajorVersion version) {
    const std::string_view dimensions = fields[dimensions_field];
    try {
      BatchLine line =
          line_for({fields[primitive_field], fields[direction_field], fields[tensors_field], fields[attributes_field],
                    fields[parameters_field], dimensions.substr(0, dimensions.find_first_of(" _")), version});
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
  MajorVersion heading_version_ = MajorVersion::unknown;
  std::map<MajorVersion, std::unordered_map<std::string, Meaning>> meanings_;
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
