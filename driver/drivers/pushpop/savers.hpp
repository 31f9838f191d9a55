// The styles in which a generator can save and restore registers.
#pragma once

#include <cstdint>
#include <memory>

#include "benchjit/emit/calls.hpp"

namespace benchjit::driver {

enum class Style : std::uint8_t { list, each, scope, naive };

// The `list` style, from which the others differ.
class Saver {
 public:
  explicit Saver(emit::Generator& generator) : g_(generator) {}
  virtual ~Saver() = default;

  virtual void push(const emit::RegisterList& registers) { g_.push(registers); }
  virtual void pop(const emit::RegisterList& registers) { g_.pop(registers); }
  virtual void call(const emit::Call& call, const emit::RegisterList& live) { emit::call_function(g_, call, live); }

  // If not, it starts with rsp as it was on entry, modulo 64.
  virtual bool aligns_stack() const { return true; }

 protected:
  emit::Generator& g_;
};

std::unique_ptr<Saver> make_saver(Style style, emit::Generator& generator);

}  // namespace benchjit::driver
