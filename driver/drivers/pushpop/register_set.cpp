// Reads a push-and-pop problem: nested sets of registers, or `random:N`.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "driver/base/values.hpp"
#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/pushpop/program.hpp"

namespace benchjit::driver {
namespace {

using reference::Register;
using reference::RegisterKind;

// Registers that are a prefix and a number.
struct Family {
  std::string_view name;
  RegisterKind kind;
  int bytes;
  int first;
  int last;
};

constexpr std::array<Family, 6> families{{
    {"xmm", RegisterKind::vector, 16, 0, 31},
    {"ymm", RegisterKind::vector, 32, 0, 31},
    {"zmm", RegisterKind::vector, 64, 0, 31},
    {"vmm", RegisterKind::vector, widest_vector, 0, 31},
    {"k", RegisterKind::opmask, 8, 0, 7},
    {"r", RegisterKind::general, 8, 8, 15},
}};

[[noreturn]] void refuse_register(std::string_view term) {
  reject(
      "{} is no register: write xmmN, ymmN, zmmN, vmmN, kN, rax to r15, a range such as xmm0-3, or all; "
      "join them with +, and nest frames with /",
      excerpt(term));
}

// `xmm3`, `xmm0-3` or `xmm0-xmm3`.
void add_numbered(std::string_view term, std::vector<Register>& registers) {
  const std::size_t digits = term.find_first_of("0123456789");
  const Family* family = digits == std::string_view::npos ? nullptr : find_named(term.substr(0, digits), families);
  if (family == nullptr) refuse_register(term);
  const std::vector<std::string_view> ends = split(term.substr(digits), '-');
  if (ends.size() > 2) refuse_register(term);
  std::string_view end = ends.back();
  if (end.starts_with(family->name)) end.remove_prefix(family->name.size());
  const int first =
      parse_integer(fmt::format("the number after {}", family->name), ends[0], family->first, family->last);
  const int last = parse_integer(fmt::format("the end of {}", excerpt(term)), end, first, family->last);
  for (int index = first; index <= last; ++index) registers.push_back({family->kind, index, family->bytes});
}

RegisterSet parse_set(std::string_view text) {
  constexpr int general_registers = 16;
  RegisterSet set;
  for (const std::string_view term : split(text, '+')) {
    int index = 0;
    while (index < general_registers && term != Xbyak::Reg64(index).toString()) ++index;
    if (index == reference::stack_pointer) reject("rsp can't be pushed: it points to the stack");
    if (term == "all") {
      set.all = true;
    } else if (index < general_registers) {
      set.named.push_back({RegisterKind::general, index});
    } else {
      add_numbered(term, set.named);
    }
  }
  return set;
}

}  // namespace

std::vector<Register> RegisterSet::on(const reference::RegisterFile& file) const {
  std::vector<Register> registers = all ? file.all() : std::vector<Register>();
  for (Register reg : named) {
    if (reg.bytes == widest_vector) reg.bytes = file.vector_bytes;
    const auto earlier = std::ranges::find(registers, reference::first_word(reg), reference::first_word);
    if (earlier == registers.end()) {
      registers.push_back(reg);
    } else {
      earlier->bytes = std::max(earlier->bytes, reg.bytes);
    }
  }
  return registers;
}

PushpopDescriptor parse_pushpop_descriptor(std::string_view text) {
  if (text.size() > max_set_bytes) reject("the set is longer than the limit of {} bytes", max_set_bytes);
  PushpopDescriptor descriptor{lower_case(text), {}};
  if (descriptor.text.starts_with("random")) {
    const std::vector<std::string_view> parts = split(descriptor.text, ':');
    if (parts.size() != 2 || parts[0] != "random") refuse_value("the problem", text, "random:N, as in random:200");
    descriptor.random_steps = parse_integer("the number of steps", parts[1], 1, max_random_steps);
    return descriptor;
  }
  const std::vector<std::string_view> frames = split(descriptor.text, '/');
  if (frames.size() > max_frames) reject("{} frames are nested, but the limit is {}", frames.size(), max_frames);
  descriptor.frames = each_of(frames, parse_set);
  return descriptor;
}

}  // namespace benchjit::driver
