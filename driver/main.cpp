#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "driver/commands/dispatch.hpp"

int main(int count, char** words) {
  using benchjit::driver::ExitStatus;
  // A limit on file size is then an error like a full disk, after which the old file is still whole.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(benchjit::driver::dispatch(std::vector<std::string>(words + 1, words + count)));
  } catch (const std::bad_alloc&) {
    std::fputs("benchjit: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchjit: %s\n", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}
