#include "dumpfmt/clr/built_in_layouts.hpp"
#include "dumpfmt/clr/contract_threads.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

TEST_CASE("threads are found by their links where a core lacks the table of their ids") {
  constexpr std::uint64_t kStore = 0x100;
  constexpr std::uint64_t kMain = 0x1000;
  constexpr std::uint64_t kFinalizer = 0x2000;
  const int major = GENERATE(9, 10, 11);
  ContractDescriptor layout = builtInLayout(major, {.libc = Libc::Musl});
  std::vector<std::uint64_t> words(0x3000 / sizeof(Address));
  const auto put = [&](std::uint64_t address, std::uint64_t word) { words[address / sizeof word] = word; };
  const auto define = [&](const char* name, std::uint64_t address, std::uint64_t value) {
    layout.supply(name, address);
    put(address, value);
  };
  define("ThinlockThreadIdDispenser", 8, 0xdead0000);
  define("ThreadStore", 16, kStore);
  define("FinalizerThread", 24, kFinalizer);
  const std::uint64_t next = layout.offset("Thread", "LinkNext");
  std::uint64_t link = kStore + layout.offset("ThreadStore", "FirstThreadLink");
  for (const std::uint64_t thread : {kMain, kFinalizer}) {
    put(std::exchange(link, thread + next), major < 11 ? thread + next : thread);
    put(thread + layout.offset("Thread", "RuntimeThreadLocals"), thread);
  }

  const std::vector<RuntimeThread> threads =
      listThreads(Memory({{Address{}, std::as_bytes(std::span(words))}}), layout);
  REQUIRE(threads.size() == 2);
  CHECK(threads[0].address == Address{kMain});
  CHECK(threads[1].thread.isFinalizer);
}

}  // namespace
}  // namespace gcdump
