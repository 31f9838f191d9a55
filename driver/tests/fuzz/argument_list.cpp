// Lists of backends, with functions' argument lists among them.
#include "driver/model/argument_list.hpp"

#include "driver/model/backend.hpp"
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  std::vector<Backend> backends;
  try {
    backends = parse_backends(input);
  } catch (const std::invalid_argument&) {
    return;
  }
  for (const Backend& backend : backends) {
    if (!backend.has_argument_list()) continue;
    const std::size_t count = parse_argument_list(FunctionName(backend.name).arguments).size();
    require(count <= max_listed_arguments && parse_backend(backend.name) == backend);
  }
}
