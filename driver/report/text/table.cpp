#include "driver/report/text/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"

namespace benchjit::driver {

void Table::drop_if_blank(std::string_view title) {
  const auto column = std::ranges::find(columns, title, &Column::title);
  const auto place = column - columns.begin();
  const auto is_blank = [&](const std::vector<std::string>& row) { return row.begin()[place].empty(); };
  if (column == columns.end() || !std::ranges::all_of(rows, is_blank)) return;
  columns.erase(column);
  for (std::vector<std::string>& row : rows) row.erase(row.begin() + place);
}

std::string plain_table(const Table& table) {
  std::vector<std::size_t> widths;
  for (const Column& column : table.columns) {
    std::size_t width = column.title.size();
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
  add_row(each_of(table.columns, &Column::title));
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

void write_plain(Output& output, const Document& document) {
  const Palette palette(output);
  std::for_each(document.sections.rbegin(), document.sections.rend(), [&](const Section& section) {
    if (section.table.rows.empty()) return;
    output.print("{}\n{}\n", palette.paint(section.colour, section.title + ':'), plain_table(section.table));
  });
  for (const std::string& remark : document.remarks) output.print("{}\n", printable(remark));
  output.print("{}\n", printable(document.headline));
}

void write_markdown(Output& output, const Document& document) {
  constexpr std::size_t most_bytes = 500'000;
  constexpr std::size_t longest_remark = 2000;
  std::string text = fmt::format("## {}\n", markdown_text(document.headline.substr(0, longest_remark)));
  for (const std::string& remark : document.remarks) {
    if (text.size() < most_bytes / 10) {
      text += fmt::format("\n{}\n", markdown_text(remark.size() > longest_remark ? excerpt(remark) : remark));
    }
  }
  for (const Section& section : document.sections) {
    if (section.table.rows.empty()) continue;
    // Each table leaves room for the next.
    const std::size_t share = (most_bytes - std::min(text.size(), most_bytes)) / 4 * 3;
    text += fmt::format("\n### {}\n\n{}", markdown_text(section.title), markdown_table(section.table, share));
  }
  output.write(text);
}

}  // namespace benchjit::driver
