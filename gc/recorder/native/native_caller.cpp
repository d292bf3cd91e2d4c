#include "gc/recorder/native/native_caller.hpp"

#include <pthread.h>

#include <bit>

#include "gc/interface/engine.hpp"

// Only glibc has it, and only there is malloc hooked.
extern "C" [[gnu::weak]] void* __libc_stack_end;  // NOLINT(readability-identifier-naming)

namespace gcdump {
namespace {

__attribute__((no_sanitize("address"))) Address wordAt(Address place) {
  return *toPointer<const Address>(place);
}

/// The C library puts a thread's control block on top of its stack, and the main thread's far below.
Address endOfStackAround(Address inside) {
  const auto block = std::bit_cast<Address>(pthread_self());
  return inside < block ? block : toAddress(__libc_stack_end);
}

}  // namespace

NativeCaller::NativeCaller(gcapi::ExecutionEngine& runtime, const ContractDescriptor& descriptor)
    : runtime_(runtime),
      newestFrame_(descriptor.offset("Thread", "Frame")),
      frameSize_(descriptor.sizeOf("InlinedCallFrame")),
      returnAddress_(descriptor.offset("InlinedCallFrame", "CallerReturnAddress")),
      framePointer_(descriptor.offset("InlinedCallFrame", "CalleeSavedFP")),
      kindOfCall_(descriptor.global("InlinedCallFrameIdentifier")) {}

std::size_t NativeCaller::capture(std::span<Address> stack) const {
  constexpr std::uint64_t kWord = sizeof(Address);
  constexpr std::uint64_t kLargestStack = std::uint64_t{1} << 30;
  const gcapi::Thread* thread = runtime_.currentThread();
  if (thread == nullptr) return 0;

  Address floor = toAddress(__builtin_frame_address(0));
  const Address end = endOfStackAround(floor);
  const auto isOnStack = [&](Address place, std::uint64_t size) {
    return floor < place && place < end && size <= end - place && raw(place) % kWord == 0;
  };
  const Address frame = wordAt(toAddress(thread) + newestFrame_);
  if (end - floor > kLargestStack || !isOnStack(frame, frameSize_) || raw(wordAt(frame)) != kindOfCall_)
    return 0;

  // A signal handler may run on a stack of its own, so only from here up is all known to be mapped.
  floor = frame;
  Address record = wordAt(frame + framePointer_);
  std::size_t depth = 0;
  // The frame has no return address between two calls.
  for (Address caller = wordAt(frame + returnAddress_); caller != Address{} && depth < stack.size();) {
    stack[depth++] = caller;
    if (!isOnStack(record, 2 * kWord)) break;
    floor = record;
    caller = wordAt(record + kWord);
    record = wordAt(record);
  }
  return depth;
}

}  // namespace gcdump
