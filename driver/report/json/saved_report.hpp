// Writes the JSON report, a result at a time, and reads saved ones.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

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

// `-` is standard input. Throws std::invalid_argument, saying whether the file is damaged, newer, or no report.
Report read_report(const std::string& path);

// Reads them in parallel.
std::vector<Report> read_reports(std::span<const std::string> paths);

}  // namespace benchjit::driver
