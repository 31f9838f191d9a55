#include "driver/drivers/tensor/nonfinite_reach.hpp"

#include <algorithm>
#include <cmath>

#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

void flag_nonfinite(reference::Walk& walk, const reference::Operand& input, reference::Values& flags) {
  walk.read(input, flags, reference::Type::f64);
  for (std::size_t i = 0; i < walk.size(); ++i) flags[i] = std::isfinite(flags[i]) ? 0 : 1;
}

}  // namespace

NonfiniteReach::NonfiniteReach(const TensorOperation& operation, const reference::Oracle& oracle,
                               const Buffers& buffers, const reference::Team& team)
    : oracle_(oracle) {
  walker_.start({buffers.tensors.data()}, team);
  for (std::size_t output = 0; output < oracle.outputs().size(); ++output) {
    for (std::size_t place = 0; place < operation.parameters().size(); ++place) {
      const Parameter& input = operation.parameters()[place];
      if (input.role == Role::output || !is_floating(input.desc.type)) continue;
      Dims groups = input.desc.dims;
      for (std::size_t dim = 0; dim < groups.size(); ++dim) {
        if (oracle.outputs()[output].walked->dims()[dim] == 1 || input.mixed_along == dim) groups[dim] = 1;
      }
      const reference::Operand operand{place, to_reference(input.desc.type), to_reference(input.desc)};
      Source& source = sources_.emplace_back(Source{output, operand, operand.layout.plain(groups)});
      if (groups == input.desc.dims) continue;
      reference::Totals& flags = source.flags.emplace(source.groups, reference::Total::sum);
      flags.clear(1);
      walker_.for_each_strip(source.input.layout, 1, [&](reference::Walk& walk) {
        reference::Values values;
        flag_nonfinite(walk, source.input, values);
        flags.take(walk, values);
      });
      flags.finish();
    }
  }
}

void NonfiniteReach::read(std::size_t output, const reference::Walk& at, reference::Values& is_reached) {
  reference::Walk& walk = walker_.walk(*oracle_.outputs()[output].walked, at.thread());
  walk.seek(at.strip());
  std::fill_n(is_reached.data(), walk.size(), 0);
  for (const Source& source : sources_) {
    if (source.output != output) continue;
    reference::Values flags;
    if (source.flags) {
      source.flags->read(walk, flags);
    } else {
      flag_nonfinite(walk, source.input, flags);
    }
    for (std::size_t i = 0; i < walk.size(); ++i) is_reached[i] = flags[i] != 0 ? 1 : is_reached[i];
  }
}

}  // namespace benchjit::driver
