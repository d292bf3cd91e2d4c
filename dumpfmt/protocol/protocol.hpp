// What a client and a recorder say to each other. The recorder greets each connection with a RecorderStatus.
// The client may then send one SnapshotRequest with a descriptor to write the dump to, and gets a
// SnapshotResult. Or it sends an order, and gets the status once that is carried out. In place of any answer
// the recorder may send a failure. Unknown keys are ignored and missing ones keep their defaults, so versions
// can mix.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/channel.hpp"

namespace gcdump {

struct RecorderStatus {
  std::uint32_t pid = 0;  ///< In the process's own container.
  std::string program;
  std::string runtimeVersion;
  std::string engine;
  /// Why the process runs unrecorded. Empty if it is recorded.
  std::string refusal;
  std::uint32_t snapshots = 0;
  /// Of the latest automatic dump.
  std::string lastFailure;
  /// Where automatic dumps go, as the process sees it.
  std::string outputFolder;

  static void describe(auto& field, auto& self) {
    field("pid", self.pid);
    field("program", self.program);
    field("runtime", self.runtimeVersion);
    field("engine", self.engine);
    field("refusal", self.refusal);
    field("snapshots", self.snapshots);
    field("last_failure", self.lastFailure);
    field("output", self.outputFolder);
  }
};

struct SnapshotRequest {
  static constexpr std::size_t kMaxLabelBytes = 4096;

  std::string label;
  bool keepsValues = false;
  /// How long to wait for collections and finalizers to settle first. 0 forces no collection.
  std::uint32_t settleLimitMs = 0;
  std::uint32_t timeLimitMs = 300'000;
  /// Whether the program may stay paused for the whole snapshot, where memory is too short for it to run.
  bool mayPause = false;
  bool readsNativeMemory = true;  ///< Not sent: only callers inside the process turn it off.

  static void describe(auto& field, auto& self) {
    field("label", self.label);
    field("values", self.keepsValues);
    field("settle_ms", self.settleLimitMs);
    field("limit_ms", self.timeLimitMs);
    field("pause", self.mayPause);
  }
};

struct SnapshotResult {
  std::uint64_t objects = 0;
  std::uint64_t pauseMicroseconds = 0;
  std::string warnings;  ///< One to a line.

  static void describe(auto& field, auto& self) {
    field("objects", self.objects);
    field("pause_us", self.pauseMicroseconds);
    field("warnings", self.warnings);
  }
};

/// A failure that SnapshotRequest::mayPause would avoid.
class NeedsPause : public Error {
 public:
  using Error::Error;
};

inline constexpr const char* kOrderKey = "order";
/// The other keys are the variables of RecorderSettings.
inline constexpr const char* kTriggersOrder = "triggers";
inline constexpr const char* kDetachOrder = "detach";

inline constexpr const char* kFailureKey = "failure";
inline constexpr const char* kNeedsPauseKey = "needs_pause";

inline Message failureMessage(const std::string& cause) {
  return {{kFailureKey, cause}};
}

template <class Record>
Message toMessage(const Record& record) {
  Message message;
  const auto write = [&]<class Value>(const char* key, const Value& value) {
    if constexpr (std::is_integral_v<Value>) {
      message[key] = std::to_string(value);
    } else {
      message[key] = value;
    }
  };
  Record::describe(write, record);
  return message;
}

/// Throws the cause if the message is a failure.
template <class Record>
Record fromMessage(const Message& message) {
  if (message.contains(kFailureKey) && message.contains(kNeedsPauseKey))
    throw NeedsPause(message.at(kFailureKey));
  if (message.contains(kFailureKey)) throw Error(message.at(kFailureKey));
  const auto read = [&]<class Value>(const char* key, Value& value) {
    if (!message.contains(key)) return;
    if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(leadingNumber(message.at(key)));
    } else {
      value = message.at(key);
    }
  };
  Record record;
  Record::describe(read, record);
  return record;
}

}  // namespace gcdump
