#include "dumpfmt/sources/core/stack_scan.hpp"

#include <algorithm>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMaxStackBytes = 256 << 20;
/// Of the stack on which signals are handled.
constexpr std::uint64_t kMaxOtherStackBytes = 64 << 10;

bool isOnStack(Address address, const StoppedThread& thread) {
  return thread.stackLimit <= address && address < thread.stackBase;
}

}  // namespace

StackScanner::StackScanner(const ProcessImage& process, Runtime& runtime, std::vector<Region> heap)
    : process_(process), runtime_(runtime), heap_(std::move(heap)) {
  std::ranges::sort(heap_, {}, &Region::start);
  for (const MemoryRange& range : process.memory.ranges()) wordsLeft_ += range.bytes.size() / kPointerSize;
}

bool StackScanner::isInHeap(Address word) const {
  const auto after = std::ranges::upper_bound(heap_, word, {}, &Region::start);
  return after != heap_.begin() && word < after[-1].end;
}

/// A dump taken from outside a container has other ids for the threads than the runtime has.
const ThreadState* StackScanner::registersOf(const StoppedThread& thread) const {
  const auto named = process_.threads.find(thread.identity.thread.osId);
  const ThreadState* byId = named != process_.threads.end() ? &named->second : nullptr;
  if (byId != nullptr && isOnStack(byId->stackPointer, thread)) return byId;
  for (const auto& [id, state] : process_.threads) {
    if (isOnStack(state.stackPointer, thread)) return &state;
  }
  return byId;
}

/// On Linux, managed code and the runtime link their frames: a link points at its caller's, and the return
/// address follows it. Other native code does not, so we take the longest chain, wherever it starts.
std::vector<StackScanner::FrameStart> StackScanner::findFrames(Address start,
                                                               std::span<const Address> words) {
  if (process_.target.os != Os::Linux || words.empty()) return {};
  const auto callerOf = [&](std::size_t link) {
    const std::uint64_t offset = words[link] - start;
    const bool isLink = offset % kPointerSize == 0 && offset / kPointerSize > link + 1;
    return isLink ? std::min(offset / kPointerSize, words.size()) : words.size();
  };
  std::vector<std::uint32_t> lengths(words.size() + 1);
  for (std::size_t link = words.size(); link-- > 0;) {
    if (callerOf(link) < words.size()) lengths[link] = lengths[callerOf(link)] + 1;
  }
  std::vector<FrameStart> frames;
  for (std::size_t link = std::ranges::max_element(lengths) - lengths.begin(); lengths[link] > 0;
       link = callerOf(link)) {
    // The caller's locals lie below its own link on x64, and above it on Arm64.
    frames.push_back(
        {process_.target.cpu == Cpu::X64 ? link : callerOf(link), runtime_.methodAt(words[link + 1] - 1)});
  }
  return frames;
}

/// A null `start` stands for registers.
void StackScanner::addWords(Address start, std::span<const Address> words, Address thread,
                            std::vector<StackRoot>& roots) {
  const std::vector<FrameStart> frames =
      start == Address{} ? std::vector<FrameStart>{} : findFrames(start, words);
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (!isInHeap(words[index])) continue;
    const auto after = std::ranges::upper_bound(frames, index, {}, &FrameStart::word);
    roots.push_back({.object = words[index],
                     .slot = start == Address{} ? start : start + index * kPointerSize,
                     .thread = thread,
                     .methodDesc = after == frames.begin() ? Address{} : after[-1].methodDesc,
                     .isInterior = true,
                     .isConservative = true});
  }
}

bool StackScanner::addRoots(const StoppedThread& thread, std::vector<StackRoot>& roots) {
  if (thread.stackBase == Address{}) return true;  // It is starting, and has run no managed code.
  const auto scan = [&](Address start, std::uint64_t size) {
    const std::uint64_t wanted = std::min(std::min(size, kMaxStackBytes) / kPointerSize, wordsLeft_);
    const auto words = process_.memory.array<Address>(start, wanted);
    wordsLeft_ -= words.size();
    addWords(start, words, thread.identity.address, roots);
    return words.size() == size / kPointerSize;
  };
  const ThreadState* state = registersOf(thread);
  if (state != nullptr) {
    std::vector<Address> registers;
    for (const std::uint64_t value : state->registers) registers.push_back(Address{value});
    addWords({}, registers, thread.identity.address, roots);
    const Address top{raw(state->stackPointer) / kPointerSize * kPointerSize};
    if (isOnStack(top, thread)) return scan(top, thread.stackBase - top);
    scan(top, kMaxOtherStackBytes);
  }
  // Where the thread left its own stack is not known, so all of it counts.
  for (const MemoryRange& part : process_.memory.within(thread.stackLimit, thread.stackBase))
    scan(part.start, part.bytes.size());
  return state != nullptr && !process_.memory.from(thread.stackBase - 1).empty();
}

}  // namespace gcdump
