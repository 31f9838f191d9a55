// The register sets of --pushpop.
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) { fuzz_descriptor("pushpop", input); }
