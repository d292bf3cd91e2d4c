#include "dumpfmt/clr/memory.hpp"

#include <sys/mman.h>

#include "tests/support/catch.hpp"

namespace gcdump {

TEST_CASE("the first range wins where ranges overlap") {
  const Memory memory(
      {{Address{104}, asBytes("AB")}, {Address{108}, asBytes("C")}, {Address{102}, asBytes("abcdefgh")}});
  std::vector<Column<std::byte>> copies;
  CHECK(asText(memory.gather(Address{102}, 100, copies)) == "abABefCh");
  CHECK(asText(memory.from(Address{106})) == "ef");
  CHECK(memory.view(Address{102}, 3).empty());
}

TEST_CASE("ranges whose bytes touch are read without a copy") {
  const Bytes bytes = asBytes("abcdef");
  const Memory memory({{Address{13}, bytes.subspan(3)}, {Address{10}, bytes.first(3)}});
  CHECK(memory.view(Address{10}, 6).data() == bytes.data());
}

TEST_CASE("missing memory reads as zero") {
  const Memory memory({{Address{10}, asBytes("\x01\x02")}, {Address{~0ULL}, asBytes("wraps")}});
  CHECK(memory.read<std::uint32_t>(Address{9}) == 0x020100);
  CHECK(memory.pointer(Address{~0ULL - 3}) == Address{});
  CHECK(memory.array<std::uint8_t>(Address{10}, ~0U).size() == 2);
  CHECK(memory.utf8(Address{}).empty());
}

TEST_CASE("text is read as UTF-8") {
  const std::u16string text = u"Größe\U0001F600";
  CHECK(Memory({{Address{8}, std::as_bytes(std::span(text))}}).utf16(Address{8}) == "Größe\U0001F600");
}

TEST_CASE("a process reads its own memory, but for what is protected") {
  void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static const std::uint64_t kValue = 1234;
  const Memory memory = Memory::ofThisProcess();
  CHECK(memory.read<std::uint64_t>(Address{reinterpret_cast<std::uintptr_t>(&kValue)}) == kValue);
  CHECK(memory.from(Address{reinterpret_cast<std::uintptr_t>(page)}).empty());
  munmap(page, 4096);
}

}  // namespace gcdump
