#include "driver/drivers/pushpop/program.hpp"

#include <utility>

#include "driver/base/random.hpp"

namespace benchjit::driver {
namespace {

using reference::Action;
using Registers = std::vector<reference::Register>;

class ProgramWriter {
 public:
  ProgramWriter(Body body, const reference::RegisterFile& file, std::uint64_t seed)
      : body_(body), file_(file), random_(seed) {}

  void nest(const std::vector<RegisterSet>& frames) {
    for (const RegisterSet& frame : frames) {
      const Registers registers = frame.on(file_);
      if (body_ != Body::clobber && &frame == &frames.back()) return call(registers);
      push(registers);
      overwrite(registers);
    }
  }

  // Writes a random program. A pop hides any damage to its registers since their push, so the stack is kept shallow and
  // is often empty.
  void wander(int steps) {
    for (int left = steps; left > 0; --left) {
      const auto depth = static_cast<int>(open_.size());
      const int roll = random_.between(0, 11);
      if (depth == left || roll < depth) {
        pop();
      } else if (roll >= 8 && depth + 1 < left) {
        push(some_registers());
      } else if (body_ != Body::clobber && random_.below(6) == 0) {
        call(shuffled());
      } else {
        overwrite(depth > 0 && random_.below(4) != 0 ? open_.back() : some_registers());
      }
    }
  }

  reference::Program finish() {
    while (!open_.empty()) pop();
    return std::move(program_);
  }

 private:
  void push(const Registers& registers) {
    program_.push_back({Action::push, registers});
    open_.push_back(registers);
  }

  void pop() {
    program_.push_back({Action::pop, std::move(open_.back())});
    open_.pop_back();
  }

  void overwrite(const Registers& registers) { program_.push_back({Action::overwrite, registers, random_.next() | 1}); }

  void call(const Registers& live) {
    program_.push_back(
        {Action::call, live, 0, body_ == Body::win64 ? reference::Abi::win64 : reference::Abi::system_v});
  }

  // std::shuffle differs between libraries.
  Registers shuffled() {
    Registers registers = file_.all();
    for (std::size_t left = registers.size(); left > 1; --left) {
      std::swap(registers[left - 1], registers[random_.below(left)]);
    }
    return registers;
  }

  Registers some_registers() {
    Registers registers = shuffled();
    registers.resize(1 + random_.below(random_.below(8) == 0 ? registers.size() : 5));
    for (reference::Register& reg : registers) {
      while (reg.bytes > 16 && random_.below(3) == 0) reg.bytes /= 2;
    }
    return registers;
  }

  Body body_;
  reference::RegisterFile file_;
  Random random_;
  reference::Program program_;
  std::vector<Registers> open_;
};

}  // namespace

reference::Program make_program(const PushpopDescriptor& descriptor, Body body, const reference::RegisterFile& file,
                                std::uint64_t seed) {
  ProgramWriter writer(body, file, seed);
  descriptor.frames.empty() ? writer.wander(descriptor.random_steps) : writer.nest(descriptor.frames);
  return writer.finish();
}

}  // namespace benchjit::driver
