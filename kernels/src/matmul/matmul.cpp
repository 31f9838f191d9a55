#include "benchjit/matmul.hpp"

#include <stdexcept>

#include "engine/core/computation.hpp"

namespace benchjit {

Matmul::Matmul(const MatmulDesc& /*desc*/, const Options& options) : Operation((throw std::logic_error("no matmul kernel yet"), engine::Computation{}), options) {}
std::size_t Matmul::packed_bytes() const { return 0; }
void Matmul::pack(std::span<const Argument> /*arguments*/, void* /*packed*/, Caller* /*caller*/) const {}

}  // namespace benchjit
