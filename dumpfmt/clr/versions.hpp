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

/// The recorder attaches to these.
inline constexpr int kOldestRecordableMajor = 8, kNewestRecordableMajor = 11;

/// A version that loads the recorder as its collector, and the version of the interface that its own
/// collector reports.
struct LoadingRuntime {
  int major;
  std::uint32_t interfaceMinor;
};
inline constexpr LoadingRuntime kOldestLoadable{9, 3};
inline constexpr LoadingRuntime kNewestLoadable{11, 9};

}  // namespace gcdump
