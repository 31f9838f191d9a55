#include "driver/report/text/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

std::string plain_table(const Table& table) {
  std::vector<std::string> titles;
  std::vector<std::size_t> widths;
  for (const Column& column : table.columns) {
    std::size_t width = titles.emplace_back(column.title).size();
    for (const auto& row : table.rows) width = std::max(width, row[widths.size()].size());
    widths.push_back(width);
  }
  std::string text;
  const auto add_row = [&](const std::vector<std::string>& row) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const std::size_t padding = widths[column] - row[column].size();
      const std::size_t before = table.columns[column].kind == CellKind::number ? padding : 0;
      text.append(before, ' ').append(printable(row[column]));
      if (column + 1 < widths.size()) text.append(padding - before + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  add_row(titles);
  std::ranges::for_each(table.rows, add_row);
  return text;
}

std::string markdown_table(const Table& table, std::size_t most_bytes) {
  std::string text;
  std::string rule;
  for (const Column& column : table.columns) {
    text += fmt::format("| {} ", markdown_text(column.title));
    rule += column.kind == CellKind::number ? "|--:" : "|---";
  }
  text += fmt::format("|\n{}|\n", rule);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    std::string line;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const std::string& cell = table.rows[row][column];
      line += fmt::format("| {} ",
                          table.columns[column].kind == CellKind::code ? markdown_code(cell) : markdown_text(cell));
    }
    if (text.size() + line.size() > most_bytes) {
      return text + fmt::format("\n{} left out for length.\n", counted(table.rows.size() - row, "more row"));
    }
    text.append(line).append("|\n");
  }
  return text;
}

}  // namespace benchjit::driver
