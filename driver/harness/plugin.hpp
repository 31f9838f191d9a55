// Loads peers and plugins.
#pragma once

#include <map>
#include <string>

#include "driver/model/settings.hpp"
#include "driver/plugins/benchjit_plugin.h"

namespace benchjit::driver {

// The library stays loaded until the process ends.
class Plugin {
 public:
  // Throws std::runtime_error, saying why it won't load.
  explicit Plugin(const Backend& backend);

  const benchjit_plugin& table() const { return *table_; }
  bool runs_every_isa() const { return (table_->flags & BENCHJIT_EVERY_ISA) != 0; }
  const Allowances& allowances() const { return allowances_; }
  bool uses_openmp() const { return uses_openmp_; }
  void* library() const { return library_; }

 private:
  void* library_;
  const benchjit_plugin* table_;
  Allowances allowances_;
  bool uses_openmp_;
};

// By backend name.
using Plugins = std::map<std::string, Plugin>;

}  // namespace benchjit::driver
