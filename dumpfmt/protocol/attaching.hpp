// The recorder's second way into a process: the runtime loads it as a profiler, on request or at its start.
#pragma once

#include <array>
#include <cstdint>

namespace gcdump {

/// The runtime wants one, and the library answers to any.
inline constexpr const char* kProfilerId = "{67636475-6D70-7265-636F-726465720001}";
inline constexpr std::array<std::uint8_t, 16> kProfilerIdBytes = {
    0x75, 0x64, 0x63, 0x67, 0x70, 0x6d, 0x65, 0x72, 0x63, 0x6f, 0x72, 0x64, 0x65, 0x72, 0x00, 0x01};

/// The HRESULT with which the runtime answers a request to attach. It passes on the recorder's.
enum class AttachOutcome : std::uint32_t {
  Attached = 0,
  /// The runtime need not keep this profiler, since it has the recorder as one already, or needs none.
  AttachedWithoutProfiler = 0x8013'1375,

  // The runtime's own.
  CannotLoad = 0x8007'007E,
  NoPlace = 0x8013'136A,
  NotRunning = 0x8013'1371,

  // The recorder's. It has left all as it was.
  UnknownVersion = 0xA067'0001,
  OwnCollector,
  Unverified,
  NoSocket,
  Failed,
};

/// As in "the recorder cannot attach, because ...". Null for an outcome that is not listed.
constexpr const char* causeOfRefusal(AttachOutcome outcome) {
  switch (outcome) {
    case AttachOutcome::CannotLoad:
      return "it cannot load the recorder's library, not even from its temporary folder, which may be "
             "mounted "
             "noexec";
    case AttachOutcome::NoPlace:
      return "it has all the profilers that its runtime takes";
    case AttachOutcome::NotRunning:
      return "its runtime is starting or ending";
    case AttachOutcome::UnknownVersion:
      return "its runtime is none of .NET 8 to 11";
    case AttachOutcome::OwnCollector:
      return "it does not run on the runtime's built-in collector";
    case AttachOutcome::Unverified:
      return "its collector is not laid out as in the builds of .NET that gcdump knows";
    case AttachOutcome::NoSocket:
      return "it cannot create a socket in its temporary folder";
    case AttachOutcome::Failed:
      return "it is short of memory, threads or descriptors";
    default:
      return nullptr;
  }
}

}  // namespace gcdump
