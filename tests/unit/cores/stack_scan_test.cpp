#include "dumpfmt/sources/core/stack_scan.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/fake_process.hpp"

namespace gcdump {
namespace {

/// A thread with a stack of 64 words, and a heap from 0x9000 to 0xa000.
struct ScannedProcess {
  static constexpr Address kStack{0x10'0000}, kSignalStack{0x20'0000};

  ScannedProcess() {
    stack[4] = 0x9010;   // Left by a call that has returned.
    stack[40] = 0x9024;  // Into the middle of an object.
    stack[41] = 0xa000;
    signalStack[1] = 0x9030;
    process.setMemory(
        {{kStack, std::as_bytes(std::span(stack))}, {kSignalStack, std::as_bytes(std::span(signalStack))}});
  }

  std::vector<std::uint64_t> scan(bool isWhole) {
    std::vector<StackRoot> roots;
    CHECK(StackScanner(process, runtime, {{Address{0x9000}, Address{0xa000}}}).addRoots(thread, roots) ==
          isWhole);
    std::vector<std::uint64_t> objects;
    for (const StackRoot& root : roots) {
      CHECK((root.isConservative && root.isInterior && root.thread == FakeProcess::kThread));
      objects.push_back(raw(root.object));
    }
    return objects;
  }

  std::array<std::uint64_t, 64> stack{};
  std::array<std::uint64_t, 4> signalStack{};
  ProcessImage process;
  FakeProcess runtime;
  StoppedThread thread{
      .identity = runtime.threads().front(), .stackLimit = kStack, .stackBase = kStack + 512};
};

using Words = std::vector<std::uint64_t>;

TEST_CASE_METHOD(ScannedProcess, "A scan takes the registers and the stack above its pointer") {
  // The dump has the id that the runtime knows, or one from outside the container.
  process.threads[GENERATE(42, 4711)] = {kStack + 128, {7, 0x9008}};
  CHECK(scan(true) == Words{0x9008, 0x9024});
}

TEST_CASE_METHOD(ScannedProcess, "A thread that handles a signal has roots on both of its stacks") {
  process.threads[42] = {kSignalStack, {}};
  CHECK(scan(true) == Words{0x9030, 0x9010, 0x9024});
}

TEST_CASE_METHOD(ScannedProcess, "A scan tells when registers or a part of the stack are missing") {
  CHECK(scan(false) == Words{0x9010, 0x9024});
  process.threads[42] = {kStack + 128, {}};
  thread.stackBase = kStack + 4096;
  CHECK(scan(false) == Words{0x9024});
}

}  // namespace
}  // namespace gcdump
