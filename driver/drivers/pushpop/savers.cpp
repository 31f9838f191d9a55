// The styles in which a generator can save and restore registers.
#include <algorithm>
#include <deque>

#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/pushpop/kernel.hpp"

namespace benchjit::driver {
namespace {

using emit::RegisterList;

// A saver that also uses its own push and pop around a call, rather than leaving that to call_function.
class ManualSaver : public Saver {
 public:
  using Saver::Saver;

  void call(const emit::Call& call, const RegisterList& live) override {
    const RegisterList saved = emit::at_risk(call.abi, live);
    push(saved);
    call_with_nothing_live(call);
    pop(saved);
  }

 protected:
  virtual void call_with_nothing_live(const emit::Call& call) { emit::call_function(g_, call, {}); }
};

class EachSaver final : public ManualSaver {
 public:
  using ManualSaver::ManualSaver;

  void push(const RegisterList& registers) override {
    for (const Xbyak::Reg& reg : registers) g_.push(reg);
  }
  void pop(const RegisterList& registers) override {
    std::for_each(registers.rbegin(), registers.rend(), [&](const Xbyak::Reg& reg) { g_.pop(reg); });
  }
};

class ScopeSaver final : public ManualSaver {
 public:
  using ManualSaver::ManualSaver;

  void push(const RegisterList& registers) override { guards_.emplace_back(g_.stack(), registers); }
  void pop(const RegisterList& /*registers*/) override { guards_.pop_back(); }

 private:
  std::deque<emit::StackScope> guards_;
};

// The customary way, unknown to the generator's Stack: one `sub rsp` and one unaligned store for each register.
class NaiveSaver final : public ManualSaver {
 public:
  using ManualSaver::ManualSaver;

  void push(const RegisterList& registers) override {
    for (const Xbyak::Reg& reg : registers) {
      descend(reg.getBit() / 8);
      store_register(g_, g_.ptr[g_.rsp], reg);
    }
  }

  void pop(const RegisterList& registers) override {
    std::for_each(registers.rbegin(), registers.rend(), [&](const Xbyak::Reg& reg) {
      load_register(g_, reg, g_.ptr[g_.rsp]);
      ascend(reg.getBit() / 8);
    });
  }

  bool aligns_stack() const override { return false; }

 private:
  // On entry rsp is 8 past a multiple of 16.
  void call_with_nothing_live(const emit::Call& call) override {
    const std::uint32_t padding = (depth_ + 8) % 16;
    descend(padding);
    emit::call_function(g_, call, {});
    ascend(padding);
  }

  void descend(std::uint32_t bytes) {
    if (bytes != 0) g_.sub(g_.rsp, bytes);
    depth_ += bytes;
  }

  void ascend(std::uint32_t bytes) {
    if (bytes != 0) g_.add(g_.rsp, bytes);
    depth_ -= bytes;
  }

  std::uint32_t depth_ = 0;
};

}  // namespace

std::unique_ptr<Saver> make_saver(Style style, emit::Generator& generator) {
  switch (style) {
    case Style::each: return std::make_unique<EachSaver>(generator);
    case Style::scope: return std::make_unique<ScopeSaver>(generator);
    case Style::naive: return std::make_unique<NaiveSaver>(generator);
    case Style::list: break;
  }
  return std::make_unique<Saver>(generator);
}

}  // namespace benchjit::driver
