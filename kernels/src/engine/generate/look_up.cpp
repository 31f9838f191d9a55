// Emits a LookUp routine. At the start of each run the formula fills a table with its result for every byte, and the
// run's elements are then looked up in it.
#include <array>
#include <numeric>

#include "benchjit/emit/memory.hpp"
#include "engine/generate/routines.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

void tabulate(const Evaluator& evaluator, ByteDomain domain, const StackArea& entries) {
  Generator& g = evaluator.generator();
  std::array<std::uint8_t, 256> every_byte{};
  std::iota(every_byte.begin(), every_byte.end(), 0);
  const Gpr bytes = g.gpr();
  g.lea(bytes, g.constants().table(std::bit_cast<std::array<VecImage, 4>>(every_byte)));

  const int chunk = evaluator.fit().parts * evaluator.fit().lanes();
  const Gpr entry = g.gpr();
  const auto locate = [&](const Binding& binding) -> std::optional<Location> {
    if (binding.reach != Reach::dense) return std::nullopt;
    const Xbyak::RegExp domain_start = bytes + static_cast<std::size_t>(256 - entry_count(domain));
    return Location{(binding.use == Use::input ? domain_start : entries.at(0)) + entry, binding.view.type,
                    &binding.prepare};
  };
  g.xor_(entry, entry);
  repeat(g, entry_count(domain) / chunk, [&](const Gpr*) {
    evaluator.evaluate({0, chunk}, {.locate = locate});
    g.advance(entry, chunk);
  });
}

}  // namespace

void emit_work(const Evaluator& evaluator, const Walk& walk, const LookUp& look_up) {
  Walker& walker = evaluator.walker();
  Generator& g = evaluator.generator();
  const std::vector<Binding>& bindings = evaluator.arithmetic().bindings;
  const Binding& input = *std::ranges::find_if(
      bindings, [](const Binding& binding) { return binding.use == Use::input && binding.reach == Reach::dense; });
  const Binding& result = *evaluator.arithmetic().first(Use::result);
  const VecShape shape{DataType::u8, g.isa().integer_bytes};

  walker.each_run(walk, [&] {
    const StackArea entries(g.stack(), entry_count(look_up.domain));
    tabulate(evaluator, look_up.domain, entries);
    const ByteTable table(g, look_up.domain, [&] { return entries.at(0); });
    walker.stretches(walk, walker.last(), [&](int count) {
      for (int first = 0; first < count; first += shape.lanes()) {
        const int size = std::min(shape.lanes(), count - first);
        const Vec found = table.look_up(load(g, shape, evaluator.locate(input, walker.a(), first).address, size));
        store_at(evaluator.locate(result, walker.a(), first), 0, found, size);
      }
    });
  });
}

}  // namespace benchjit::engine
