// Which versions of .NET gcdump serves, and how.
#pragma once

#include <cstdint>

namespace gcdump {

/// Cores of this major version and later ones can be read.
inline constexpr int kOldestReadableMajor = 8;
/// Earlier runtimes describe too little of themselves, or nothing.
inline constexpr int kFirstSelfDescribingMajor = 10;
/// Later ones are read only through their own description.
inline constexpr int kNewestBuiltInMajor = 11;

/// A version that the recorder serves, and the version of the interface that its own collector reports.
struct RecordableRuntime {
  int major;
  std::uint32_t interfaceMinor;
};
inline constexpr RecordableRuntime kOldestRecordable{10, 5};
inline constexpr RecordableRuntime kNewestRecordable{11, 9};

}  // namespace gcdump
