// A problem as oneDNN's descriptors.
#pragma once

#include "onednn/terms.hpp"

namespace onednn {

memory::desc describe_argument(const benchjit_problem& problem, int arg);

// A matmul that may pack its weights leaves their layout to oneDNN.
dnnl::primitive_desc_base describe_primitive(const benchjit_problem& problem, const dnnl::engine& engine);

}  // namespace onednn
