// The tensor drivers' descriptors, and those of the drivers with no fuzzer of their own.
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  for (const std::string_view driver :
       {"prelu", "eltwise", "binary", "reorder", "reduction", "softmax", "lnorm", "matmul", "simd", "tail"})
    fuzz_descriptor(driver, input);
}
