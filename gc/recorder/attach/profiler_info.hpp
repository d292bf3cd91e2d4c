#pragma once

#include <array>
#include <cstdint>

namespace gcdump {

/// The few calls that we make to the runtime's ICorProfilerInfo5, which lasts while it keeps our profiler.
class ProfilerInfo {
 public:
  struct Events {
    std::uint32_t low = 0;
    std::uint32_t high = 0;
  };
  static constexpr Events kNoEvents{0, 0}, kModuleLoads{0x4, 0};
  /// No callback comes of this one, but the runtime has the collector walk what it moves.
  static constexpr Events kMovedObjects{0, 0x20};

  /// From any of the runtime's interfaces for a profiler.
  explicit ProfilerInfo(void* unknown) : object_(unknown) {
    constexpr std::array<std::uint32_t, 4> kInfo5 = {0x0760'2928, 0x4b83'ce38, 0xad74'e781, 0x1412'78af};
    void* info = nullptr;
    call(kQueryInterface, kInfo5.data(), &info);
    object_ = info;
  }

  /// 0 for a runtime that is too old to say.
  int majorVersion() const {
    std::uint16_t major = 0;
    void* none = nullptr;
    if (object_ != nullptr)
      call(kGetRuntimeInformation, none, none, &major, none, none, none, 0U, none, none);
    return major;
  }

  bool askFor(Events events) const { return call(kSetEventMask2, events.low, events.high) >= 0; }

  const void* runtimeCode() const { return slots()[kSetEventMask2]; }

 private:
  static constexpr std::size_t kQueryInterface = 0, kGetRuntimeInformation = 67, kSetEventMask2 = 82;

  void** slots() const { return *static_cast<void***>(object_); }

  template <class... Arguments>
  std::int32_t call(std::size_t slot, Arguments... arguments) const {
    return reinterpret_cast<std::int32_t (*)(void*, Arguments...)>(slots()[slot])(object_, arguments...);
  }

  void* object_;
};

}  // namespace gcdump
