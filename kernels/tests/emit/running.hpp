// Generates a function and calls it.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>
#include <vector>

#include "benchjit/cpu.hpp"
#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// The second argument holds the function's.
using Body = std::function<void(Generator&, const Gpr&)>;

inline Code generate(Isa isa, const Body& body) {
  Generator g(isa);
  body(g, g.begin_function());
  return g.end_function();
}

inline void run(Isa isa, void* data, const Body& body) { generate(isa, body).entry()(data); }

inline void expect_refusal(Isa isa, const char* message, const std::function<void(Generator&)>& body) {
  EXPECT_THAT([&] { generate(isa, [&](Generator& g, const Gpr&) { body(g); }); },
              testing::ThrowsMessage<std::logic_error>(testing::HasSubstr(message)));
}

inline void on_each_isa(const std::function<void(Isa)>& test) {
  for (const IsaInfo& row : isa_table) {
    SCOPED_TRACE(row.name);
    if (host_supports(row.isa)) test(row.isa);
  }
}

// No vector or opmask is free while the result lives.
inline std::vector<RegisterPool::Claim> take_every_register(Generator& g) {
  std::vector<RegisterPool::Claim> claims;
  for (RegisterPool* pool : {&g.vector_pool(), &g.opmask_pool()}) {
    while (pool->free_count() > 0) claims.push_back(pool->take());
  }
  return claims;
}

}  // namespace benchjit::emit
