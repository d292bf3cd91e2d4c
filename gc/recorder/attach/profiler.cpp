#include "gc/recorder/attach/profiler.hpp"

#include <array>

#include "gc/recorder/attach/attachment.hpp"

namespace gcdump {
namespace {

/// A caller's further arguments are in registers or are its own to drop, so one function does for any slot.
std::uint32_t ignoreCall() noexcept {
  return 0;
}

std::uint32_t answerQuery(void* self, const void* /*interface*/, void** result) noexcept {
  *result = self;
  return 0;
}

/// An object whose slots do nothing, but for QueryInterface and those that are set.
class ComObject {
 public:
  ComObject() {
    slots_.fill(reinterpret_cast<void*>(ignoreCall));
    set(0, answerQuery);
  }

  template <class Function>
  ComObject& set(std::size_t slot, Function* function) {
    slots_[slot] = reinterpret_cast<void*>(function);
    return *this;
  }

 private:
  /// ICorProfilerCallback11 has 99.
  static constexpr std::size_t kSlots = 160;

  [[maybe_unused]] void** vtable_ = slots_.data();
  std::array<void*, kSlots> slots_;
};

void* profiler() {
  constexpr std::size_t kInitialize = 3;
  constexpr std::size_t kModuleLoadFinished = 14;
  constexpr std::size_t kInitializeForAttach = 80;
  constexpr std::size_t kLoadAsNotificationOnly = 97;
  static ComObject& object =
      (*new ComObject())
          .set(
              kInitialize,
              +[](void*, void* runtime) noexcept { return prepareToAttach(ProfilerInfo(runtime)); })
          .set(
              kModuleLoadFinished,
              +[]() noexcept {
                moduleLoaded();
                return 0;
              })
          .set(
              kInitializeForAttach,
              +[](void*, void* runtime) noexcept { return attachNow(ProfilerInfo(runtime)); })
          .set(
              kLoadAsNotificationOnly, +[](void*, std::int32_t* isOnlyNotified) noexcept {
                *isOnlyNotified = 1;
                return 0;
              });
  return &object;
}

}  // namespace

void* profilerFactory() {
  profiler();
  constexpr std::size_t kCreateInstance = 3;
  static ComObject& factory =
      (*new ComObject())
          .set(
              kCreateInstance, +[](void*, void*, const void*, void** result) noexcept {
                *result = profiler();
                return 0;
              });
  return &factory;
}

}  // namespace gcdump
