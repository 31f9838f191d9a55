#include "driver/report/text/document.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/escape.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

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
