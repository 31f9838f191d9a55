#include "driver/drivers/tensor/reach.hpp"

#include <algorithm>
#include <limits>

#include "driver/drivers/tensor/team.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {

std::optional<Reach::Picker> Reach::picker_for(Of inputs, const SourceRange& domain, const TensorOperation& operation,
                                               const Parameter& input) {
  if (input.role == Role::output) return std::nullopt;
  if (inputs == Of::outside) {
    const bool is_source =
        input.arg == Arg::src || input.arg == Arg::src1 || (input.arg == Arg::dst && operation.is_backward());
    return is_source && domain != SourceRange{} ? std::optional(Picker{domain}) : std::nullopt;
  }
  if (!is_floating(input.desc.type)) return std::nullopt;
  constexpr double greatest = std::numeric_limits<double>::max();
  if (inputs == Of::nonfinite) return Picker{{-greatest, greatest}};
  return Picker{{}, smallest_normal(to_reference(input.desc.type))};
}

Reach::Reach(Of inputs, const SourceRange& domain, const TensorOperation& operation, const reference::Oracle& oracle,
             const Buffers& buffers) {
  walker_.start({buffers.tensors.data()}, team_of(default_threads()));
  for (std::size_t output = 0; output < oracle.outputs().size(); ++output) {
    for (std::size_t place = 0; place < operation.parameters().size(); ++place) {
      const Parameter& input = operation.parameters()[place];
      const std::optional<Picker> picks = picker_for(inputs, domain, operation, input);
      if (!picks) continue;
      Dims groups = input.desc.dims;
      for (std::size_t dim = 0; dim < groups.size(); ++dim) {
        if (oracle.outputs()[output].walked->dims()[dim] != groups[dim] || input.mixed_along == dim) groups[dim] = 1;
      }
      const reference::Operand operand{place, to_reference(input.desc.type), to_reference(input.desc)};
      Source& source = sources_.emplace_back(Source{output, operand, *picks, operand.layout.plain(groups)});
      if (groups == input.desc.dims) continue;
      reference::Totals& flags = source.flags.emplace(source.groups, reference::Total::sum);
      reference::Totals::add_up(walker_, source.input.layout, {&flags}, [&](reference::Walk& walk) {
        reference::Room<double> room;
        flags.take(
            walk, [flag_of = source.picks, x = walk.read(source.input, room)](std::size_t i) { return flag_of(x[i]); });
      });
    }
  }
}

bool Reach::reaches(std::size_t output, const reference::Walk& at, std::size_t place) {
  const reference::Element element(walker_.walk_beside(at), place);
  return std::ranges::any_of(sources_, [&](const Source& source) {
    return source.output == output &&
           (source.flags ? source.flags->at(element) : source.picks(element.value(source.input))) != 0;
  });
}

}  // namespace benchjit::driver
