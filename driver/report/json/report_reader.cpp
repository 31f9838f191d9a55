#include "driver/report/json/report_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <unordered_set>

#include "driver/base/limits.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

using Json = nlohmann::json;

// One value in a report, which knows its name for messages.
class Node {
 public:
  Node(const Json& json, std::string_view name) : json_(json), name_(name) {}

  // Fields that are absent or null keep their defaults, since each release may add some.
  Node operator[](std::string_view key) const {
    static const Json absent;
    expect(json_.is_object(), "an object");
    const auto found = json_.find(key);
    return {found == json_.end() ? absent : *found, key};
  }

  bool present() const { return !json_.is_null(); }

  Node required(std::string_view key) const {
    const Node node = (*this)[key];
    if (!node.present()) throw std::invalid_argument(fmt::format("{} has no {}", name_, key));
    return node;
  }

  std::string text() const {
    expect(json_.is_string(), "a string");
    return present() ? json_.get<std::string>() : "";
  }

  bool truth() const {
    expect(json_.is_boolean(), "true or false");
    return json_ == true;
  }

  template <class T>
  T number() const {
    expect(json_.is_number() && json_.get<double>() >= 0, "a number that isn't negative");
    if constexpr (std::integral<T>) {
      // Tools that pass JSON through doubles write 2 as 2.0.
      const double real = json_.is_number_float() ? json_.get<double>() : 0;
      expect(real == std::trunc(real) && real < 0x1p64 && present() && std::in_range<T>(json_.get<std::uint64_t>()),
             "a whole number in range");
    }
    return present() ? json_.get<T>() : T{};
  }

  // Of either sign, or spelt `nan`, `inf` or `-inf`.
  double real() const {
    if (json_.is_string()) return parse_nonfinite();
    expect(json_.is_number(), "a number");
    return present() ? json_.get<double>() : 0;
  }

  Value value() const {
    if (json_.is_number_float()) return json_.get<double>();
    if (json_.is_number_unsigned()) return json_.get<std::uint64_t>();
    if (json_.is_number()) return json_.get<std::int64_t>();
    return text();
  }

  // Any scalar, as text.
  std::string spelling() const { return json_.is_boolean() || json_.is_number() ? json_.dump() : text(); }

  template <class Read>
  std::optional<std::invoke_result_t<Read, Node>> if_present(Read read) const {
    if (!present()) return std::nullopt;
    return std::invoke(read, *this);
  }

  template <class Read>
  auto elements(Read read) const {
    expect(json_.is_array(), "an array");
    std::vector<std::invoke_result_t<Read, Node>> values;
    values.reserve(json_.size());
    for (const Json& element : json_) values.push_back(std::invoke(read, Node(element, name_)));
    return values;
  }

  template <class Read>
  auto members(Read read) const {
    expect(json_.is_object(), "an object");
    std::vector<std::pair<std::string, std::invoke_result_t<Read, Node>>> values;
    values.reserve(json_.size());
    for (auto member = json_.begin(); member != json_.end(); ++member) {
      values.emplace_back(member.key(), std::invoke(read, Node(*member, member.key())));
    }
    return values;
  }

 private:
  double parse_nonfinite() const {
    expect(json_ == "nan" || json_ == "inf" || json_ == "-inf", "a number");
    return std::stod(text());
  }

  void expect(bool holds, std::string_view kind) const {
    if (!holds && present()) throw std::invalid_argument(fmt::format("{} must be {}", printable(name_), kind));
  }

  const Json& json_;
  std::string_view name_;
};

Timing read_timing(const Node& node) {
  const auto ns = [&](std::string_view key) { return node[key].number<double>(); };
  const std::vector<double> interval = node["ci95_ns"].elements(&Node::number<double>);
  const auto median = node.required("median_ns").number<double>();
  if (!interval.empty() && interval.size() != 2) throw std::invalid_argument("ci95_ns must hold two numbers");
  return {.median_ns = median,
          .min_ns = ns("min_ns"),
          .mean_ns = ns("mean_ns"),
          .ci95_ns = interval.empty() ? Interval{median, median} : Interval{interval[0], interval[1]},
          .samples_ns = node["samples_ns"].elements(&Node::number<double>),
          .gbps = ns("gbps"),
          .limit_ns = ns("limit_ns"),
          .create_ns = ns("create_ns"),
          .input_bytes = node["input_bytes"].number<std::uint64_t>(),
          .output_bytes = node["output_bytes"].number<std::uint64_t>(),
          .runs = node["runs"].elements([](const Node& run) {
            return RunTiming{run.required("median_ns").number<double>(), run["limit_ns"].number<double>()};
          })};
}

Mismatch read_mismatch(const Node& node) {
  const auto read_type = [](const Node& type) { return parse_named("type", type.text(), data_type_table).type; };
  return {.tensor = node["tensor"].text(),
          .index = node["index"].elements(&Node::number<std::int64_t>),
          .inputs = node["inputs"].members(&Node::value),
          .expected = node["expected"].value(),
          .got = node["got"].value(),
          .types = node["types"].members(read_type),
          .ulp = node["ulp"].if_present(&Node::real),
          .never_written = node["never_written"].truth()};
}

Mismatches read_mismatches(const Node& node) {
  return {.count = node["count"].number<std::uint64_t>(),
          .compared = node["compared"].number<std::uint64_t>(),
          .first = node["first"].elements(read_mismatch),
          .covered_by = node["covered_by"].if_present([](const Node& names) { return parse_allowances(names.text()); }),
          .after_timing = node["after_timing"].truth()};
}

ErrorSummary read_errors(const Node& node) {
  return {node["inputs"].number<std::uint64_t>(), node["wrong"].number<std::uint64_t>(), node["max_ulp"].real(),
          node["worst_input"].real()};
}

ExponentErrors read_exponent_errors(const Node& node) {
  const double exponent = node["exponent"].real();
  if (!(std::fabs(exponent) <= 1 << 16)) throw std::invalid_argument("exponent is out of range");
  return {node["sign"].real() < 0, static_cast<int>(exponent), read_errors(node)};
}

Accuracy read_accuracy(const Node& node) {
  Accuracy accuracy{node["bound_ulp"].real(), node["by_exponent"].elements(read_exponent_errors)};
  // A report that was cut down to its totals.
  if (const ErrorSummary total = read_errors(node); accuracy.by_exponent.empty() && total.inputs != 0) {
    accuracy.by_exponent.push_back({false, 0, total});
  }
  return accuracy;
}

Violation read_violation(const Node& node) {
  return {parse_named("kind of violation", node["kind"].text(), violation_names).value, node["detail"].text()};
}

Result read_result(const Node& node) {
  return {.id = node.required("id").text(),
          .driver = node["driver"].text(),
          .backend = node["backend"].text(),
          .isa = node["isa"].text(),
          .threads = node["threads"].number<int>(),
          .impl = node["impl"].text(),
          .status = parse_named("status", node.required("status").text(), status_names).value,
          .reason = node["reason"].text(),
          .missing = node["missing"].truth(),
          .check = parse_check(node["check"].text()),
          .isa_audited = node["isa_audited"].if_present(&Node::truth).value_or(true),
          .repro = node["repro"].text(),
          .problem = node["problem"].members(&Node::spelling),
          .mismatches = read_mismatches(node["mismatches"]),
          .violations = node["violations"].elements(read_violation),
          .timing = node["timing"].if_present(read_timing),
          .accuracy = node["accuracy"].if_present(read_accuracy),
          .elapsed_ms = node["elapsed_ms"].number<double>()};
}

Shard read_shard(const Node& node) {
  Shard shard{node["index"].number<int>(), node["count"].number<int>(), node["selection"].text()};
  if (shard.index < 1 || shard.index > shard.count || shard.count > limits::shards) {
    throw std::invalid_argument(fmt::format("there is no shard {}/{}", shard.index, shard.count));
  }
  return shard;
}

ReportHeader read_header(const Node& root) {
  const Node host = root["host"];
  const auto cache = [&](std::string_view level) { return host["caches"][level].number<std::size_t>(); };
  const Host machine{.cpu = host["cpu"].text(),
                     .isas = host["isas"].elements(&Node::text),
                     .cores = host["cores"].number<int>(),
                     .caches = {cache("l1"), cache("l2"), cache("l3")},
                     .os = host["os"].text()};
  return {.version = root["tool"]["version"].text(),
          .host = machine,
          .command = root["command"].elements(&Node::text),
          .seed = root["seed"].number<std::uint64_t>(),
          .started = root["started"].text(),
          .shards = root["shards"].elements(read_shard)};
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
      finish(Node(root, "the report"));
    } catch (const std::invalid_argument& error) {
      refuse(fmt::format("is damaged: {}", error.what()));
    }
    return std::move(report_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw std::invalid_argument(fmt::format("{} {}", report_.source, why));
  }

  bool keep(int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int deepest = 32;
    if (depth > deepest) refuse(fmt::format("is damaged, or isn't a report: it nests deeper than {}", deepest));
    if (depth == 1 && event == Json::parse_event_t::key) in_results_ = parsed == "results";
    if (depth != 2 || event != Json::parse_event_t::object_end || !in_results_) return true;
    try {
      if (first_fault_.empty()) report_.results.push_back(read_result(Node(parsed, "it")));
    } catch (const std::invalid_argument& error) {
      // It may only be newer, which the schema will tell.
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

  void finish(const Node& root) {
    if (!first_fault_.empty()) throw std::invalid_argument(first_fault_);
    root.required("results").elements(
        [](const Node&) -> bool { throw std::invalid_argument("a result must be an object"); });
    report_.header = read_header(root);
    report_.notes = root["notes"].elements(&Node::text);
    report_.complete = root.required("summary").required("complete").truth();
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
