// Says where in a library an instruction is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace benchjit::driver {

struct CodeLocation {
  const char* file;       // Valid while the library is loaded.
  std::uintptr_t offset;  // As objdump and addr2line count.
};

// Nothing for generated code.
std::optional<CodeLocation> locate_code(std::uintptr_t address);

// `forward+0x1c (mine.so+0x1139)`, or the last part alone if the file has no symbol there.
std::string location_text(const CodeLocation& location);

}  // namespace benchjit::driver
