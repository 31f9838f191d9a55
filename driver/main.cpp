#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "driver/commands/dispatch.hpp"

namespace {

// Or the next file that is opened would take a closed stream's number, and receive its text. Writing to standard
// output still fails.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int main(int count, char** words) {
  using benchjit::driver::ExitStatus;
  fill_closed_streams();
  // A limit on file size is then an error like a full disk, after which the old file is still whole.
  std::signal(SIGXFSZ, SIG_IGN);
  // Each kernel's code buffer would make the allocator merge its lists of small blocks, a tenth of a small problem.
  mallopt(M_MXFAST, 0);
  try {
    return static_cast<int>(benchjit::driver::dispatch(std::vector<std::string>(words + 1, words + count)));
  } catch (const std::bad_alloc&) {
    std::fputs("benchjit: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchjit: %s\n", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}
