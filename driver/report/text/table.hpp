// A small table, laid out for a terminal or as Markdown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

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
};

std::string plain_table(const Table& table);

// Keeps as many rows as fit in `most_bytes`, and says how many didn't.
std::string markdown_table(const Table& table, std::size_t most_bytes);

}  // namespace benchjit::driver
