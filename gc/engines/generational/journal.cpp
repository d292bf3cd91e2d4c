#include "gc/engines/generational/journal.hpp"

/// The first slots of the runtime's IGCToCLREventSink.
struct gcdump::gcapi::EventSink {
  virtual void dynamicEvent(const char* name, void* payload, std::uint32_t size) = 0;
  virtual void started(std::uint32_t index, std::uint32_t generation, std::uint32_t reason,
                       std::uint32_t type) = 0;
  virtual void ended(std::uint32_t index, std::uint32_t generation) = 0;

 protected:
  ~EventSink() = default;
};

namespace gcdump::engines {

CollectionRecord Journal::open(unsigned generation, Reason reason, bool isConcurrent) {
  for (unsigned counted = 0; counted <= generation; ++counted) ++counts_[counted];
  if (isConcurrent) ++backgroundCount_;
  if (areEventsEnabled_) {
    enum { kBlocking, kBackground, kDuringBackground };
    const auto foreground = heap_.map.isMarkingInBackground ? kDuringBackground : kBlocking;
    heap_.runtime.eventSink()->started(index(), generation, static_cast<unsigned>(reason),
                                       isConcurrent ? kBackground : foreground);
  }
  const bool isRequested = reason == Reason::Requested || reason == Reason::RequestedInBackground;
  heap_.runtime.reportCollectionStart(static_cast<int>(generation), isRequested);
  return {.index = index(),
          .generation = generation,
          .isConcurrent = isConcurrent,
          .start = Clock::now(),
          .before = heap_.figures()};
}

void Journal::close(CollectionRecord record, Reason reason) {
  record.end = Clock::now();
  record.after = heap_.figures();
  record.committedBytes = heap_.ledger.committed();
  record.readyFinalizers = heap_.finalization.readyCount();
  record.pausedShare = std::chrono::duration<double>(paused()) / (record.end - processStart_);

  using Kind = gcapi::CollectionKind;
  const Kind full = record.isConcurrent ? Kind::Background : Kind::FullBlocking;
  for (const Kind kind : {Kind::Any, record.generation < kOldest ? Kind::Ephemeral : full}) {
    byKind_[static_cast<std::size_t>(kind)] = record;
  }
  std::fill_n(byGeneration_.begin(), record.generation + 1, record);

  heap_.runtime.reportCollectionEnd(record.index, static_cast<int>(record.generation),
                                    static_cast<int>(reason), record.isConcurrent);
  if (areEventsEnabled_) heap_.runtime.eventSink()->ended(record.index, record.generation);
}

}  // namespace gcdump::engines
