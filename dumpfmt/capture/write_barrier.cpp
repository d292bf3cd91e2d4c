#include "dumpfmt/capture/write_barrier.hpp"

namespace gcdump {

void findWriteBarrier(const std::vector<MemoryRange>& executable, Address cardTable, GcState& state) {
  // The runtime patches a copy of the barrier, in a small mapping of its own.
  constexpr std::size_t kMaxMappingSize = 64 << 10;
  constexpr std::size_t kMaxBarrierSize = 256;
  constexpr std::string_view kStoreReference = "\x48\x89\x37";  // mov [rdi], rsi

  const std::string_view constant = asText(std::as_bytes(std::span(&cardTable, 1)));
  for (const MemoryRange& mapping : executable) {
    if (mapping.bytes.size() > kMaxMappingSize || cardTable == Address{}) continue;
    // Every kind of barrier begins with the store, and has the card table's address among its instructions.
    const std::string_view code = asText(mapping.bytes);
    const std::size_t use = code.find(constant);
    const std::size_t start = use == std::string_view::npos ? use : code.rfind(kStoreReference, use);
    if (start == std::string_view::npos || use - start > kMaxBarrierSize) continue;
    const std::string_view barrier = code.substr(start, kMaxBarrierSize);
    state.writeBarrier.append({reinterpret_cast<const std::uint8_t*>(barrier.data()), barrier.size()});
    state.writeBarrierAddress = mapping.start + start;
    return;
  }
}

}  // namespace gcdump
