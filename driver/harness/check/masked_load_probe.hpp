// Finds out whether masked loads can be trusted beside an unmapped page.
#pragma once

namespace benchjit::driver {

// Hardware ignores the masked-off lanes of `vmaskmovps`; qemu 7.2 faults on them. Call it with one thread running.
bool masked_lanes_fault();

}  // namespace benchjit::driver
