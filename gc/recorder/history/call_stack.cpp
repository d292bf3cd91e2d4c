#include "gc/recorder/history/call_stack.hpp"

#include <pthread.h>
#ifdef __GLIBC__
#include <unwind.h>
#else
#include <libunwind.h>
#endif

#include "dumpfmt/model/target.hpp"

namespace gcdump {
namespace {

/// DWARF's number for x29 or rbp.
constexpr int kFramePointerRegister = Target{}.cpu == Cpu::Arm64 ? 29 : 6;

/// What a frame pointer points at.
struct FrameRecord {
  std::uintptr_t callerFrame = 0;
  std::uintptr_t returnAddress = 0;
};

std::uintptr_t endOfOwnStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest) + size;
}

/// The runtime's allocation helpers keep no frame pointer but have unwind tables. Managed code is the other
/// way round, so the unwinder ends just there.
FrameRecord innermostManagedFrame() {
  FrameRecord last;
#ifdef __GLIBC__
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* state) {
        *static_cast<FrameRecord*>(state) = {_Unwind_GetGR(frame, kFramePointerRegister),
                                             _Unwind_GetIP(frame)};
        return _URC_NO_REASON;
      },
      &last);
#else
  // The build for musl has LLVM's unwinder, whose backtrace leaves out the frame that it ends at.
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  unw_init_local(&cursor, &context);
  while (unw_step(&cursor) > 0) continue;
  unw_get_reg(&cursor, kFramePointerRegister, &last.callerFrame);
  unw_get_reg(&cursor, UNW_REG_IP, &last.returnAddress);
#endif
  return last;
}

}  // namespace

__attribute__((no_sanitize("address"))) CallStack captureManagedStack() {
  thread_local const std::uintptr_t stackEnd = endOfOwnStack();
  CallStack stack;
  stack.reserve(kMaxStackDepth);
  auto floor = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  for (FrameRecord frame = innermostManagedFrame(); frame.returnAddress != 0;) {
    stack.push_back(Address{frame.returnAddress});
    const std::uintptr_t next = frame.callerFrame;
    const bool isOnStack = next > floor && next < stackEnd && stackEnd - next >= sizeof frame;
    if (!isOnStack || next % alignof(FrameRecord) != 0 || stack.size() == kMaxStackDepth) break;
    floor = next;
    frame = *reinterpret_cast<const FrameRecord*>(next);
  }
  return stack;
}

}  // namespace gcdump
