// Comparisons and speed-ups, for people and for scripts.
#pragma once

#include "driver/report/analysis/comparison.hpp"
#include "driver/report/analysis/speedups.hpp"
#include "driver/report/text/document.hpp"

namespace benchjit::driver {

Document to_document(const Comparison& comparison);
Document to_document(const Speedups& speedups);

void write_json(Output& output, const Comparison& comparison);
void write_json(Output& output, const Speedups& speedups);

}  // namespace benchjit::driver
