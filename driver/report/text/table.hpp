// Small tables, and a verdict made of them, laid out for a terminal or as Markdown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/report/text/terminal.hpp"

namespace benchjit::driver {

enum class CellKind : std::uint8_t { text, number, code };

struct Column {
  std::string title;
  CellKind kind = CellKind::text;
};

struct Table {
  std::vector<Column> columns{};
  std::vector<std::vector<std::string>> rows{};

  void add_column(std::string title, CellKind kind = CellKind::text) { columns.push_back({std::move(title), kind}); }
  void add_columns(std::initializer_list<const char*> titles, CellKind kind) {
    for (const char* title : titles) add_column(title, kind);
  }

  // Removes a column whose cells are all empty, such as a figure that few drivers have.
  void drop_if_blank(std::string_view title);
};

std::string plain_table(const Table& table);

// Keeps as many rows as fit in `most_bytes`, and says how many didn't.
std::string markdown_table(const Table& table, std::size_t most_bytes);

struct Section {
  std::string title;
  Table table;  // A section without rows is left out.
  Colour colour = Colour::none;
};

// The most urgent sections come first.
struct Document {
  std::string headline;
  std::vector<std::string> remarks{};
  std::vector<Section> sections{};
};

// Prints the sections in reverse and the headline last, so that what is urgent stays on the screen.
void write_plain(Output& output, const Document& document);

// Cut to under half of the 1 MiB that a CI step's summary may hold, so that a report and a comparison fit together.
void write_markdown(Output& output, const Document& document);

}  // namespace benchjit::driver
