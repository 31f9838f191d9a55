// Refuses an enum that holds none of its names, as a cast from a number may make it, before it indexes a table.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "benchjit/data_type.hpp"
#include "benchjit/isa.hpp"

namespace benchjit {

// For an enum that counts from 0 to `last`.
template <class Enum>
void require_known(std::string_view what, Enum value, Enum last) {
  if (value <= last) return;
  throw std::invalid_argument(std::string(what) + " is " + std::to_string(static_cast<int>(value)) +
                              ", but must be 0 to " + std::to_string(static_cast<int>(last)));
}

inline DataType known(DataType type, std::string_view what = "a tensor's data type") {
  require_known(what, type, data_type_table.back().type);
  return type;
}

inline Isa known(Isa isa) {
  require_known("the ISA", isa, isa_table.back().isa);
  return isa;
}

}  // namespace benchjit
