// Types, layouts and algorithms in oneDNN's terms. Each function throws std::invalid_argument for what it lacks.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <string_view>

#include "benchjit_plugin.h"

namespace onednn {

using dnnl::memory;

memory::data_type data_type_of(benchjit_type type);
memory::desc describe(const benchjit_tensor& tensor);
dnnl::algorithm algorithm_of(const std::string& family, std::string_view name);
dnnl::fpmath_mode fpmath_mode_of(std::string_view name);

}  // namespace onednn
