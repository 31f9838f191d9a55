// Spreads the harness's own loops over OpenMP's threads.
#pragma once

#include <cstddef>
#include <functional>

namespace benchjit::driver {

// How many threads OpenMP gives when asked for that many. It also turns off OpenMP's dynamic adjustment of the count.
int granted_threads(int asked);

// OpenMP's thread count, within any CPU quota. The first answer is kept, whatever a backend sets later.
int default_threads();

// While one lives, every OpenMP region runs on the calling thread alone.
class WithoutThreads {
 public:
  WithoutThreads();
  WithoutThreads(const WithoutThreads&) = delete;
  WithoutThreads& operator=(const WithoutThreads&) = delete;
  ~WithoutThreads();

 private:
  int levels_;
};

struct Share {
  std::size_t begin;
  std::size_t end;
  std::size_t thread;  // Below default_threads().
};

// Covers `count` items of about `item_bytes` each. A small job stays on the calling thread.
void in_parallel(std::size_t count, std::size_t item_bytes, const std::function<void(const Share&)>& work,
                 int max_threads = default_threads());

}  // namespace benchjit::driver
