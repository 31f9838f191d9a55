// Writes the JSON report, a result at a time.
#include "driver/model/names.hpp"
#include "driver/report/json/saved_report.hpp"

namespace benchjit::driver {
namespace {

template <class Record>
const Record blank_of{};

// Writes any part of a report, as its type says.
class PartWriter {
 public:
  explicit PartWriter(JsonWriter& json, Saved saved = Saved::always) : json_(json), saved_(saved) {}

  template <ListsMembers Record>
  void write(const Record& record) const {
    json_.object([&] { write_members(record); });
  }

  template <class Item>
  void write(const std::vector<Item>& items) const {
    json_.array(items, [this](const Item& item) { this->write(item); });
  }

  template <class Item>
  void write(const std::vector<std::pair<std::string, Item>>& named) const {
    json_.object([&] {
      for (const auto& entry : named) PartWriter(json_.key(entry.first)).write(entry.second);
    });
  }

  template <class Item>
  void write(const std::optional<Item>& item) const {
    write(*item);
  }

  void write(std::integral auto number) const { json_.value(number); }
  void write(double number) const { saved_ == Saved::exactly ? json_.value(number) : json_.value(Measured{number}); }
  void write(const std::string& text) const { json_.value(text); }
  void write(Status status) const { json_.value(name_in(status_names, status)); }
  void write(ViolationKind kind) const { json_.value(name_in(violation_names, kind)); }
  void write(DataType type) const { json_.value(name(type)); }
  void write(const Check& check) const { json_.value(check_text(check)); }
  void write(const Allowances& allowances) const { json_.value(allowances_text(allowances)); }
  void write(const Interval& interval) const { write(std::vector{interval.low, interval.high}); }

  void write(const Value& value) const {
    std::visit([this](const auto& held) { json_.value(held); }, value);
  }

  void write(const Accuracy& accuracy) const {
    json_.object([&] {
      write_members(accuracy.total());
      write_members(accuracy);
    });
  }

  void write(const ExponentErrors& part) const {
    json_.object([&] {
      json_.member("sign", part.negative ? -1 : 1);
      json_.member("exponent", part.exponent);
      write_members(part.errors);
    });
  }

 private:
  template <class Record>
  void write_members(const Record& record) const {
    Record::members([&](std::string_view key, auto member, Saved saved) {
      if (!is_left_out(record.*member, blank_of<Record>.*member, saved))
        PartWriter(json_.key(key), saved).write(record.*member);
    });
  }

  template <class T>
  static bool is_left_out(const T& value, const T& blank, Saved saved) {
    if constexpr (requires { value.has_value(); }) {
      return !value;
    } else if constexpr (requires { value.empty(); }) {
      return saved == Saved::unless_default && value.empty();
    } else if constexpr (std::equality_comparable<T>) {
      return saved == Saved::unless_default && value == blank;
    }
    return false;
  }

  JsonWriter& json_;
  Saved saved_;
};

}  // namespace

void write_provenance(JsonWriter& json, const ReportHeader& header) {
  json.member("schema", report_schema);
  json.key("tool").object([&] {
    json.member("name", "benchjit");
    json.member("version", header.version);
  });
  const Host& host = header.host;
  json.key("host").object([&] {
    json.member("cpu", host.cpu);
    json.key("isas").array(host.isas);
    json.member("cores", host.cores);
    json.key("caches").object([&] {
      json.member("l1", host.caches.l1);
      json.member("l2", host.caches.l2);
      json.member("l3", host.caches.l3);
    });
    json.member("os", host.os);
  });
}

ReportWriter::ReportWriter(Output& output, const ReportHeader& header) : json_(output) {
  json_.open('{');
  write_provenance(json_, header);
  json_.key("command").array(header.command);
  json_.member("seed", header.seed);
  json_.member("started", header.started);
  PartWriter(json_.key("shards")).write(header.shards);
  json_.key("results").open('[');
}

void ReportWriter::add(const Result& result) {
  PartWriter(json_).write(result);
  tally_.add(result);
  if (result.status == Status::skipped) ++skips_[result.reason];
}

void ReportWriter::finish(std::span<const std::string> notes, bool complete) {
  json_.close(']');
  json_.key("notes").array(notes);
  json_.key("summary").object([&] {
    json_.member("tests", tally_.tests);
    json_.member("passed", tally_.passed);
    json_.member("mistrusted", tally_.mistrusted);
    json_.member("failed", tally_.failed);
    json_.member("skipped", tally_.skipped);
    json_.member("listed", tally_.listed);
    json_.member("complete", complete);
    if (skips_.empty()) return;
    json_.key("skips").object([&] {
      for (const auto& entry : skips_) json_.member(entry.first, entry.second);
    });
  });
  json_.close('}');
}

void write_report(Output& output, const Report& report) {
  ReportWriter writer(output, report.header);
  for (const Result& result : report.results) writer.add(result);
  writer.finish(report.notes, report.complete);
}

}  // namespace benchjit::driver
