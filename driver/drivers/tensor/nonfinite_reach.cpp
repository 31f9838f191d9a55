#include "driver/drivers/tensor/nonfinite_reach.hpp"

#include <algorithm>
#include <cmath>

#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

double flag_of(double value) { return std::isfinite(value) ? 0 : 1; }

}  // namespace

NonfiniteReach::NonfiniteReach(const TensorOperation& operation, const reference::Oracle& oracle,
                               const Buffers& buffers, const reference::Team& team) {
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
      reference::Totals::add_up(walker_, source.input.layout, {&flags}, [&](reference::Walk& walk) {
        reference::Room<double> room;
        flags.take(walk, [x = walk.read(source.input, room)](std::size_t i) { return flag_of(x[i]); });
      });
    }
  }
}

bool NonfiniteReach::reaches(std::size_t output, const reference::Walk& at, std::size_t place) {
  const reference::Element element(walker_.walk_beside(at), place);
  return std::ranges::any_of(sources_, [&](const Source& source) {
    return source.output == output &&
           (source.flags ? source.flags->at(element) : flag_of(element.value(source.input))) != 0;
  });
}

}  // namespace benchjit::driver
