// A verdict with its tables, the most urgent first, for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/report/text/table.hpp"
#include "driver/report/text/terminal.hpp"

namespace benchjit::driver {

struct Section {
  std::string title;
  Table table;  // A section without rows is left out.
  Colour colour = Colour::none;
};

struct Document {
  std::string headline;
  std::vector<std::string> remarks{};
  std::vector<Section> sections{};
};

// Upside down, so that the headline and what is urgent stay on the screen.
void write_plain(Output& output, const Document& document);

// Cut to under half of the 1 MiB that a CI step's summary may hold, so that a report and a comparison fit together.
void write_markdown(Output& output, const Document& document);

}  // namespace benchjit::driver
