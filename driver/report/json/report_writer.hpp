// Writes the JSON report, a result at a time.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "driver/model/report.hpp"
#include "driver/report/json/json_writer.hpp"

namespace benchjit::driver {

class ReportWriter {
 public:
  ReportWriter(Output& output, const ReportHeader& header);

  void add(const Result& result);
  void finish(std::span<const std::string> notes, bool complete);

 private:
  JsonWriter json_;
  Tally tally_;
  std::map<std::string, std::size_t> skips_;  // By reason.
};

void write_report(Output& output, const Report& report);

// The members `schema`, `tool` and `host`, with which all our JSON starts.
void write_provenance(JsonWriter& json, const ReportHeader& header);

}  // namespace benchjit::driver
