// oneDNN's verbose logs.
#include "driver/drivers/import/verbose_log.hpp"

#include <sstream>

#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  std::istringstream stream{std::string(input)};
  for (const LoggedProblem& problem : read_verbose_log(stream, driver_table()).problems) {
    require(parse_batch(problem.arguments).jobs.size() == 1);
  }
}
