// benchjit info
#include <fmt/format.h>

#include <stdexcept>

#include "benchjit/data_type.hpp"
#include "driver/base/installation.hpp"
#include "driver/base/output.hpp"
#include "driver/commands/commands.hpp"
#include "driver/harness/plugin.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/report/text/table.hpp"
#include "driver/report/text/wording.hpp"
#include "driver/run/host.hpp"

namespace benchjit::driver {
namespace {

// Why the backend can't be used, or empty if it can.
std::string why_missing(std::string_view name) {
  try {
    if (const Backend backend = parse_backend(name); backend.is_peer()) Plugin{backend};
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

int lanes_of(const IsaInfo& isa, const DataTypeInfo& type) { return isa.vector_bytes / type.bytes; }

Table isa_overview(const Host& host) {
  Table table;
  table.add_columns({"ISA", "here"}, CellKind::text);
  table.add_columns({"vectors", "opmasks", "lanes:"}, CellKind::number);
  for (const DataTypeInfo& type : lane_type_table) table.add_column(std::string(type.name), CellKind::number);
  for (const IsaInfo& isa : isa_table) {
    const bool usable = contains(host.isas, isa.name);
    const char* const why_not = host_supports(isa.isa) ? "capped" : "no";
    table.rows.push_back({std::string(isa.name), usable ? "yes" : why_not,
                          fmt::format("{} x {} bits", isa.vector_registers, 8 * isa.vector_bytes),
                          std::to_string(isa.opmask_registers), ""});
    for (const DataTypeInfo& type : lane_type_table) table.rows.back().push_back(std::to_string(lanes_of(isa, type)));
  }
  return table;
}

void write_info_text(Output& output, const ReportHeader& header) {
  const Host& host = header.host;
  output.print("benchjit {} on {}\nCPU: {}\n", header.version, host.os, host_text(host));
  output.print("Caches: L1 {} KiB, L2 {} KiB, L3 {} KiB\n", host.caches.l1 / 1024, host.caches.l2 / 1024,
               host.caches.l3 / 1024);
  output.print("Native ISA: {}\nBatch files: {}\n\n", host.isas.empty() ? "none" : host.isas.back(),
               inputs_folder().native());
  output.print("{}\nBackends:\n", plain_table(isa_overview(host)));
  for (const std::string_view name : backend_names()) {
    const std::string why = why_missing(name);
    output.print("  {:8} {}\n", name, why.empty() ? "found" : why);
  }
}

void write_info_json(Output& output, const ReportHeader& header) {
  JsonWriter json(output);
  json.open('{');
  write_provenance(json, header);
  json.member("native", header.host.isas.empty() ? "" : header.host.isas.back());
  json.key("isas").objects(isa_table, [&](const IsaInfo& isa) {
    json.member("name", isa.name);
    json.member("supported", host_supports(isa.isa));
    json.member("vector_bytes", isa.vector_bytes);
    json.member("vector_registers", isa.vector_registers);
    json.member("opmask_registers", isa.opmask_registers);
    json.key("lanes").object([&] {
      for (const DataTypeInfo& type : lane_type_table) json.member(type.name, lanes_of(isa, type));
    });
  });
  json.key("backends").objects(backend_names(), [&](std::string_view name) {
    const std::string why = why_missing(name);
    json.member("name", name);
    json.member("found", why.empty());
    json.member("reason", why);
  });
  json.close('}');
}

}  // namespace

ExitStatus info_command(const Request& request) {
  const ReportHeader header = header_for_now();
  if (!request.json_path.empty()) {
    write_whole(request.json_path, [&](Output& output) { write_info_json(output, header); });
  }
  write_whole(text_path_beside(request.json_path), [&](Output& output) { write_info_text(output, header); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
