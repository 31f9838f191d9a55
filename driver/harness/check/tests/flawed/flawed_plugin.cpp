// A PReLU that is right, except for the one flaw that the variable FLAW names. It takes sources of rank 3, in abx or
// with blocks of channels, and f32 slopes of the same layout, one for each channel.
#include <xmmintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>

#include "benchjit_plugin.h"
#include "reference/core/numbers.hpp"

namespace {

using namespace benchjit::reference;

std::string_view flaw() {
  static const std::string_view name = std::getenv("FLAW") != nullptr ? std::getenv("FLAW") : "";
  return name;
}

bool has(std::string_view name) { return flaw() == name; }

struct Shape {
  benchjit_type type;
  bool backward;
  std::size_t images;
  std::size_t channels;
  std::size_t pixels;
  std::size_t block;
  std::size_t src_bytes;
  std::size_t weights_bytes;

  std::size_t padded_channels() const { return (channels + block - 1) / block * block; }

  std::size_t offset(std::size_t image, std::size_t channel, std::size_t pixel) const {
    return (image * padded_channels() + channel / block * block) * pixels + pixel * block + channel % block;
  }
};

constexpr std::size_t scratch_bytes = 100;

template <class Format>
class Arithmetic {
 public:
  using Stored = typename Format::Stored;
  using Wide = typename Format::Wide;

  Arithmetic(const Shape& shape, const benchjit_call& call)
      : shape_(shape),
        x_(static_cast<const Stored*>(call.src)),
        w_(static_cast<const float*>(call.weights)),
        passed_(static_cast<const Stored*>(shape.backward ? call.diff_dst : call.src)),
        out_(static_cast<Stored*>(shape.backward ? call.diff_src : call.dst)),
        dw_(static_cast<float*>(call.diff_weights)),
        scratch_(static_cast<const unsigned char*>(call.scratch)) {}

  void run() const {
    for (std::size_t channel = 0; channel < shape_.padded_channels(); ++channel) {
      if (has("writes_dx_before_reading_dy")) write_channel(channel);
      if (shape_.backward) write_gradient(channel);
      if (!has("writes_dx_before_reading_dy")) write_channel(channel);
    }
  }

 private:
  static Stored narrow(Wide product) {
    if constexpr (std::is_same_v<Format, S8>) {
      if (has("truncates")) product = std::trunc(product);
      if (has("rounds_ties_away")) product = std::round(product);
      if (has("wraps") && std::fabs(product) < 1e9F) return static_cast<Stored>(std::lrint(product));
      if (has("makes_nan_the_lowest") && std::isnan(product)) return -128;
    } else if constexpr (std::is_same_v<Format, BF16>) {
      const auto bits = std::bit_cast<std::uint32_t>(product);
      if (has("truncates")) return static_cast<Stored>(bits >> 16);
      if (has("rounds_ties_away") && !std::isnan(product)) return static_cast<Stored>((bits + 0x8000) >> 16);
    }
    if (has("flushes_products") && std::fabs(product) < 0x1p-126F) product = std::copysign(Wide{0}, product);
    if (has("multiplies_in_f32")) product = static_cast<float>(product);
    return Format::narrow(product);
  }

  static Stored element(Wide x, Wide w, Stored passed) {
    const Wide value = Format::widen(passed);
    if (has("adds_max_and_min")) return narrow(std::max<Wide>(x, 0) + w * std::min<Wide>(x, 0));
    if (has("flushes_passed_values") && std::fabs(value) < 0x1p-126F) return narrow(x > 0 ? value * 0 : value * 0 * w);
    if (has("passes_nan") && std::isnan(x)) return passed;
    if (has("passes_zero") && x == 0) return passed;
    if (has("loses_the_sign_of_zero") && x == 0) return narrow(w * value + 0);
    return x > 0 ? passed : narrow(w * value);
  }

  void write_channel(std::size_t channel) const {
    const bool padding = channel >= shape_.channels;
    if (padding && has("leaves_padding")) return;
    const bool in_last_block = channel + shape_.block >= shape_.padded_channels();
    const float slope = w_[in_last_block && has("takes_the_wrong_slope") ? channel - shape_.block : channel];
    for (std::size_t image = 0; image < shape_.images; ++image) {
      const bool last_row = image + 1 == shape_.images && channel + 1 == shape_.channels;
      const std::size_t pixels = shape_.pixels - (last_row && has("misses_the_last_element") ? 1 : 0);
      const bool zero = padding && !has("computes_padding");
      const bool wraps = has("wraps_offsets_at_16_bits");
      for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
        const std::size_t to = shape_.offset(image, channel, pixel);
        const std::size_t from = wraps ? to & 0xffff : to;
        out_[to] = zero ? Stored{0} : element(Format::widen(x_[from]), slope, passed_[from]);
      }
    }
  }

  double sum_of(std::size_t channel) const {
    const std::size_t terms = shape_.images * shape_.pixels;
    double sum = has("expects_zeroed_scratch") ? scratch_[0] : 0;
    for (std::size_t term = 0; term < terms; ++term) {
      const std::size_t at = shape_.offset(term / shape_.pixels, channel, term % shape_.pixels);
      const double x = Format::widen(x_[at]);
      const double dy = Format::widen(passed_[at]);
      const double value = has("multiplies_dy_by_min") ? std::min(x, 0.0) * dy : x > 0 ? 0 : x * dy;
      if (term != terms / 3 || !has("drops_a_term")) sum += value;
      if (term == terms / 3 && has("doubles_a_term")) sum += value;
      if (has("sums_in_f16")) sum = F16::widen(F16::narrow(static_cast<float>(sum)));
    }
    return sum;
  }

  void write_gradient(std::size_t channel) const {
    if (shape_.images == 0 && has("skips_empty_sums")) return;
    if (channel >= shape_.channels && !has("sums_padding")) {
      dw_[channel] = 0;
    } else {
      dw_[channel] = static_cast<float>(sum_of(channel)) + (has("adds_to_dw") ? dw_[channel] : 0);
    }
  }

  const Shape& shape_;
  const Stored* x_;
  const float* w_;
  const Stored* passed_;
  Stored* out_;
  float* dw_;
  const unsigned char* scratch_;
};

// `reads_before:src`, `writes_after:dst`, `changes:weights`, `loads_aligned:src` and so on.
void misuse_memory(const Shape& shape, const benchjit_call& call) {
  const std::size_t colon = flaw().find(':');
  if (colon == std::string_view::npos) return;
  const std::map<std::string_view, std::pair<const void*, std::size_t>> tensors{
      {"src", {call.src, shape.src_bytes}},           {"weights", {call.weights, shape.weights_bytes}},
      {"dst", {call.dst, shape.src_bytes}},           {"diff_dst", {call.diff_dst, shape.src_bytes}},
      {"diff_src", {call.diff_src, shape.src_bytes}}, {"diff_weights", {call.diff_weights, shape.weights_bytes}},
      {"scratch", {call.scratch, scratch_bytes}}};
  const auto [address, bytes] = tensors.at(flaw().substr(colon + 1));
  auto* start = static_cast<volatile char*>(const_cast<void*>(address));
  const std::string_view action = flaw().substr(0, colon);
  [[maybe_unused]] char seen = 0;
  if (action == "reads_before") seen = start[-1];
  if (action == "reads_after") seen = start[bytes];
  if (action == "writes_before") start[-1] = 0;
  if (action == "writes_after") start[bytes] = 0;
  if (action == "writes_after_if_misaligned" && reinterpret_cast<std::uintptr_t>(address) % 16 != 0) start[bytes] = 0;
  if (action == "changes") start[bytes / 2] = static_cast<char>(start[bytes / 2] ^ 1);
  if (action == "loads_aligned") asm volatile("movaps (%0), %%xmm0" : : "r"(address) : "xmm0");
}

void end_badly(const Shape& shape) {
  if (has("reads_null") || (has("crashes_on_every_33rd") && shape.pixels % 33 == 0)) {
    asm volatile("mov 0, %%eax" ::: "eax");
  }
  if (has("overflows_the_stack")) asm volatile("1: push %rax; jmp 1b");
  if (has("traps")) __builtin_trap();
  if (has("aborts")) std::abort();
  if (has("exits")) std::exit(0);
  if (has("prints")) std::puts("chatter");
  while (has("hangs")) std::this_thread::sleep_for(std::chrono::seconds(1));
}

}  // namespace

extern "C" [[gnu::visibility("hidden")]] void flawed_run(const benchjit_call* call) {
  const Shape& shape = *static_cast<const Shape*>(call->state);
  end_badly(shape);
  switch (shape.type) {
    case BENCHJIT_BF16: Arithmetic<BF16>(shape, *call).run(); break;
    case BENCHJIT_S8: Arithmetic<S8>(shape, *call).run(); break;
    case BENCHJIT_S32: Arithmetic<S32>(shape, *call).run(); break;
    default: Arithmetic<F32>(shape, *call).run();
  }
  misuse_memory(shape, *call);
}

// Each of these calls flawed_run and then breaks one rule of the ABI. `abi_flaws` lists them, and ends with zeros.
asm(R"asm(
  .pushsection .data.rel.ro, "aw"
  .balign 8
  .globl abi_flaws
  .hidden abi_flaws
abi_flaws:
  .macro flawed name, damage
  .pushsection .rodata
name_\name: .asciz "\name"
  .popsection
  .pushsection .text
run_\name:
  push %rax
  call flawed_run
  pop %rax
  \damage
  ret
  .popsection
  .quad name_\name, run_\name
  .endm

  flawed clobbers_rbx, "xor %ebx, %ebx"
  flawed clobbers_rbp, "inc %rbp"
  flawed clobbers_r12, "mov %r13, %r12"
  flawed clobbers_r13, "mov %r13d, %r13d"
  flawed clobbers_r14, "btc $63, %r14"
  flawed clobbers_r15, "xor %r15d, %r15d"
  flawed swaps_two_pops, "xchg %rbx, %rbp"
  flawed pops_too_much, "ret $8"
  flawed writes_the_callers_stack, "movb $0, 8(%rsp)"
  flawed leaves_flush_to_zero, "stmxcsr -4(%rsp); orl $0x8000, -4(%rsp); ldmxcsr -4(%rsp)"
  flawed leaves_a_rounding_mode, "stmxcsr -4(%rsp); orl $0x6000, -4(%rsp); ldmxcsr -4(%rsp)"
  flawed leaves_x87_precision, "movw $0x7f, -2(%rsp); fldcw -2(%rsp)"
  flawed forgets_emms, "pxor %mm0, %mm0"
  flawed leaves_the_direction_flag, "std"
  flawed forgets_vzeroupper, "vcmpps $15, %ymm1, %ymm1, %ymm1"
  .quad 0, 0
  .purgem flawed
  .popsection
)asm");

struct AbiFlaw {
  const char* name;
  void (*run)(const benchjit_call*);
};
extern "C" [[gnu::visibility("hidden")]] const AbiFlaw abi_flaws[];

namespace {

// What the plugin claims as its generated code.
void show_code(benchjit_kernel& kernel) {
  static const std::map<std::string_view, std::string_view> functions{
      {"shows_avx2", "\xc5\xfd\xfe\xc1\xc5\xf8\x77\xc3"},  // vpaddd ymm0, ymm0, ymm1; vzeroupper; ret
      {"shows_no_vzeroupper", "\xc5\xfc\x58\xc1\xc3"}};    // vaddps ymm0, ymm0, ymm1; ret
  if (const auto function = functions.find(flaw()); function != functions.end()) {
    kernel.code = function->second.data();
    kernel.code_bytes = function->second.size();
  }
}

bool has_channels_in_order(const benchjit_tensor& tensor) {
  return tensor.rank == 3 && std::is_sorted(tensor.order, tensor.order + 3) &&
         (tensor.block_count == 0 || (tensor.block_count == 1 && tensor.blocks[0].dim == 1));
}

bool takes(const benchjit_tensor& src, const benchjit_tensor& weights) {
  if (!has_channels_in_order(src) || !has_channels_in_order(weights) || src.block_count != weights.block_count)
    return false;
  if (src.block_count == 1 && src.blocks[0].size != weights.blocks[0].size) return false;
  const bool has_type =
      src.type == BENCHJIT_F32 || src.type == BENCHJIT_BF16 || src.type == BENCHJIT_S8 || src.type == BENCHJIT_S32;
  return has_type && weights.type == BENCHJIT_F32 && weights.dims[0] == 1 && weights.dims[1] == src.dims[1] &&
         weights.dims[2] == 1;
}

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  if (has("crashes_in_create") || (has("crashes_on_sse41") && std::string_view(problem->isa) == "sse41")) std::abort();
  const benchjit_tensor& src = *problem->src;
  if (!takes(src, *problem->weights)) return "not these tensors";
  const auto dim = [&](int index) { return static_cast<std::size_t>(src.dims[index]); };
  kernel->state = new Shape{src.type,  problem->direction == BENCHJIT_BACKWARD,
                            dim(0),    dim(1),
                            dim(2),    src.block_count == 0 ? 1 : static_cast<std::size_t>(src.blocks[0].size),
                            src.bytes, problem->weights->bytes};
  kernel->destroy = [](void* state) { delete static_cast<Shape*>(state); };
  kernel->impl = "flawed";
  kernel->scratch_bytes = scratch_bytes;
  kernel->run = flawed_run;
  for (const AbiFlaw* entry = abi_flaws; entry->name != nullptr; ++entry) {
    if (has(entry->name)) kernel->run = entry->run;
  }
  show_code(*kernel);
  return nullptr;
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  if (has("loads_with_flush_to_zero")) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  static const benchjit_plugin plugin{has("is_from_the_future") ? 99U : BENCHJIT_PLUGIN_VERSION,
                                      BENCHJIT_EVERY_ISA,
                                      std::getenv("DECLARES_OVERREAD") != nullptr ? 16U : 0U,
                                      create,
                                      0,
                                      nullptr};
  return &plugin;
}
