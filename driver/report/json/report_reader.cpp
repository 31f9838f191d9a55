// Reads saved reports.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <exception>
#include <stdexcept>
#include <unordered_set>

#include "driver/base/limits.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/model/names.hpp"
#include "driver/report/json/saved_report.hpp"

namespace benchjit::driver {
namespace {

using Json = nlohmann::json;

// One value in a report, which knows its name for messages.
class Node {
 public:
  Node(const Json& json, std::string_view name, Saved saved = Saved::always)
      : json_(json), name_(name), saved_(saved) {}

  Node member(std::string_view key, Saved saved = Saved::always) const {
    static const Json absent;
    expect(json_.is_object() || json_.is_null(), "an object");
    const auto found = json_.find(key);
    const Json& json = found == json_.end() ? absent : *found;
    if (saved == Saved::required && json.is_null()) reject("{} has no {}", name_, key);
    return {json, key, saved};
  }

  // What is absent or null keeps its default.
  template <class T>
  void into(T& value) const {
    if (!json_.is_null()) read(value);
  }

  template <class T>
  T as() const {
    T value{};
    into(value);
    return value;
  }

 private:
  template <class Record>
  void read_members(Record& record) const {
    Record::members(
        [&, this](std::string_view key, auto field, Saved saved) { member(key, saved).into(record.*field); });
  }

  void read(ListsMembers auto& record) const { read_members(record); }

  template <class Item>
  void read(std::vector<Item>& items) const {
    expect(json_.is_array(), "an array");
    items.reserve(json_.size());
    for (const Json& element : json_) Node(element, name_).read(items.emplace_back());
  }

  template <class Item>
  void read(std::vector<std::pair<std::string, Item>>& named) const {
    expect(json_.is_object(), "an object");
    named.reserve(json_.size());
    for (auto entry = json_.begin(); entry != json_.end(); ++entry) {
      // A problem's option may be any scalar.
      const bool is_spelt = std::same_as<Item, std::string> && (entry->is_boolean() || entry->is_number());
      const Json spelling = is_spelt ? Json(entry->dump()) : Json();
      Node(is_spelt ? spelling : *entry, entry.key()).into(named.emplace_back(entry.key(), Item{}).second);
    }
  }

  template <class Item>
  void read(std::optional<Item>& item) const {
    read(item.emplace());
  }

  void read(std::string& text) const {
    expect(json_.is_string(), "a string");
    json_.get_to(text);
  }

  void read(bool& truth) const {
    expect(json_.is_boolean(), "true or false");
    json_.get_to(truth);
  }

  void read(double& number) const {
    if (saved_ != Saved::exactly) expect(json_.is_number() && json_.get<double>() >= 0, "a number that isn't negative");
    expect(json_.is_number() || json_ == "nan" || json_ == "inf" || json_ == "-inf", "a number");
    number = json_.is_number() ? json_.get<double>() : std::stod(as<std::string>());
  }

  // Tools that pass JSON through doubles write 2 as 2.0.
  template <std::integral T>
  void read(T& number) const {
    expect(json_.is_number() && json_.get<double>() >= 0, "a number that isn't negative");
    const double real = json_.is_number_float() ? json_.get<double>() : 0;
    expect(real == std::trunc(real) && real < 0x1p64 && std::in_range<T>(json_.get<std::uint64_t>()),
           "a whole number in range");
    number = json_.get<T>();
  }

  void read(Status& status) const { status = parse_named("status", as<std::string>(), status_names).value; }
  void read(ViolationKind& kind) const {
    kind = parse_named("kind of violation", as<std::string>(), violation_names).value;
  }
  void read(DataType& type) const { type = parse_named("type", as<std::string>(), data_type_table).type; }
  void read(Check& check) const { check = parse_check(as<std::string>()); }
  void read(Allowances& allowances) const { allowances = parse_allowances(as<std::string>()); }

  void read(Value& value) const {
    switch (json_.type()) {
      case Json::value_t::number_float: value = json_.get<double>(); break;
      case Json::value_t::number_unsigned: value = json_.get<std::uint64_t>(); break;
      case Json::value_t::number_integer: value = json_.get<std::int64_t>(); break;
      default: value = as<std::string>();
    }
  }

  void read(Interval& interval) const {
    const auto ends = as<std::vector<double>>();
    expect(ends.empty() || ends.size() == 2, "two numbers");
    if (!ends.empty()) interval = {ends[0], ends[1]};
  }

  void read(Timing& timing) const {
    const auto median = member("median_ns").as<double>();
    timing.ci95_ns = {median, median};
    read_members(timing);
  }

  void read(ExponentErrors& part) const {
    const auto exponent = member("exponent", Saved::exactly).as<double>();
    if (!(std::fabs(exponent) <= 1 << 16)) reject("exponent is out of range");
    part = {member("sign", Saved::exactly).as<double>() < 0, static_cast<int>(exponent), as<ErrorSummary>()};
  }

  void read(Accuracy& accuracy) const {
    read_members(accuracy);
    // A report that was cut down to its totals.
    if (const auto total = as<ErrorSummary>(); accuracy.by_exponent.empty() && total.inputs != 0) {
      accuracy.by_exponent.push_back({false, 0, total});
    }
  }

  void read(Shard& shard) const {
    read_members(shard);
    if (shard.index < 1 || shard.index > shard.count || shard.count > limits::shards) {
      reject("there is no shard {}/{}", shard.index, shard.count);
    }
  }

  void expect(bool holds, std::string_view kind) const {
    if (!holds) reject("{} must be {}", printable(name_), kind);
  }

  const Json& json_;
  std::string_view name_;
  Saved saved_;
};

void read_header(const Node& root, ReportHeader& header) {
  const Node host = root.member("host");
  host.member("cpu").into(header.host.cpu);
  host.member("isas").into(header.host.isas);
  host.member("cores").into(header.host.cores);
  host.member("os").into(header.host.os);
  const auto cache = [&](std::string_view level) { return host.member("caches").member(level).as<std::size_t>(); };
  header.host.caches = {cache("l1"), cache("l2"), cache("l3")};
  root.member("tool").member("version").into(header.version);
  root.member("command").into(header.command);
  root.member("seed").into(header.seed);
  root.member("started").into(header.started);
  root.member("shards").into(header.shards);
}

// Converts each result as soon as it is parsed, and drops its tree, which takes ten times the memory.
class ReportParser {
 public:
  explicit ReportParser(std::string name) { report_.source = std::move(name); }

  Report parse(std::istream& stream) && {
    Json root;
    try {
      root = Json::parse(
          stream, [this](int depth, Json::parse_event_t event, Json& parsed) { return keep(depth, event, parsed); });
    } catch (const Json::exception& error) {
      refuse("is damaged, or isn't a report: " + excerpt(split(error.what(), ']').at(1).substr(1)));
    }
    check_schema(root);
    try {
      finish(root);
    } catch (const std::invalid_argument& error) {
      refuse(fmt::format("is damaged: {}", error.what()));
    }
    return std::move(report_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const { reject("{} {}", report_.source, why); }

  bool keep(int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int deepest = 32;
    if (depth > deepest) refuse(fmt::format("is damaged, or isn't a report: it nests deeper than {}", deepest));
    if (depth == 1 && event == Json::parse_event_t::key) in_results_ = parsed == "results";
    if (depth != 2 || event != Json::parse_event_t::object_end || !in_results_) return true;
    try {
      if (first_fault_.empty()) report_.results.push_back(Node(parsed, "it").as<Result>());
    } catch (const std::invalid_argument& error) {
      // Don't refuse it yet: the report may just be newer, which its schema number will show.
      first_fault_ = fmt::format("in result {}, {}", report_.results.size() + 1, error.what());
    }
    return false;
  }

  void check_schema(const Json& root) const {
    if (!root.contains("schema") || !root["schema"].is_number() || root["schema"] < 1) {
      refuse("isn't a benchjit report, or is damaged: it has no schema number");
    }
    if (root["schema"] > report_schema) {
      refuse(fmt::format("is from a newer benchjit: it has schema {}, and this one reads up to {}; upgrade to read it",
                         root["schema"].dump(), report_schema));
    }
  }

  void finish(const Json& json) {
    const Node root(json, "the report");
    if (!first_fault_.empty()) throw std::invalid_argument(first_fault_);
    // keep() has removed every object from `results`, so anything left there is an error.
    root.member("results", Saved::required);
    if (json["results"] != Json::array()) reject("results must be an array of objects");
    read_header(root, report_.header);
    root.member("notes").into(report_.notes);
    root.member("summary", Saved::required).member("complete", Saved::required).into(report_.complete);
    std::unordered_set<std::string_view> ids(report_.results.size());
    for (const Result& result : report_.results) {
      if (!ids.insert(result.id).second) throw std::invalid_argument("two results have the id " + excerpt(result.id));
    }
  }

  Report report_;
  bool in_results_ = false;
  std::string first_fault_;
};

}  // namespace

Report read_report(const std::string& path) { return ReportParser(input_name(path)).parse(*open_input(path)); }

std::vector<Report> read_reports(std::span<const std::string> paths) {
  std::vector<Report> reports(paths.size());
  std::vector<std::exception_ptr> errors(paths.size());
#pragma omp parallel for schedule(dynamic) if (paths.size() > 1)
  for (std::size_t file = 0; file < paths.size(); ++file) {
    try {
      reports[file] = read_report(paths[file]);
    } catch (...) {
      errors[file] = std::current_exception();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return reports;
}

}  // namespace benchjit::driver
