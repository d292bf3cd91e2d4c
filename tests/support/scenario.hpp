// Runs the rules on heaps that a test writes.
#pragma once

#include <functional>

#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/report/wording.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"

namespace gcdump {

using Scenario = std::function<void(HeapBuilder& heap, std::size_t size)>;
using Lines = std::vector<std::string>;

/// One dump for each size.
inline Series seriesOf(std::initializer_list<std::size_t> sizes, const Scenario& scenario) {
  std::vector<Heap> heaps;
  for (const std::size_t size : sizes) {
    HeapBuilder builder;
    scenario(builder, size);
    heaps.emplace_back(builder.build());
  }
  return Series::of(std::move(heaps));
}

/// As between the operations of a test, where a count does not swing.
inline Diagnosis diagnoseSizes(std::initializer_list<std::size_t> sizes, const Scenario& scenario) {
  return diagnose(seriesOf(sizes, scenario), {.isSettled = true});
}

/// "leak static-event Chat.Room.Posted: 30 Chat.Connection" for each finding.
inline Lines headlines(const Diagnosis& diagnosis) {
  Lines lines;
  for (const Finding& finding : diagnosis.findings) {
    lines.push_back(std::string(severityName(finding.severity)) + " " + finding.rule + " " + finding.holder +
                    ": " + std::to_string(finding.count) + " " + finding.type);
  }
  return lines;
}

inline Lines headlines(std::initializer_list<std::size_t> sizes, const Scenario& scenario) {
  return headlines(diagnoseSizes(sizes, scenario));
}

/// A handler without a target points at itself, as the runtime's do.
inline ObjectId handlerOf(HeapBuilder& heap, ObjectId target, MethodId method) {
  const ObjectId handler = heap.object("System.EventHandler");
  heap.set(handler, "_target", isSome(target) ? target : handler);
  heap.setDelegateMethod(handler, method);
  return handler;
}

inline ObjectId eventOf(HeapBuilder& heap, const std::vector<ObjectId>& targets) {
  const MethodId method = heap.method("Chat.Connection", "OnMessage");
  std::vector<ObjectId> handlers;
  handlers.reserve(targets.size());
  for (const ObjectId target : targets) handlers.push_back(handlerOf(heap, target, method));
  const ObjectId multicast = heap.object("System.EventHandler");
  heap.set(multicast, "_target", multicast);
  heap.set(multicast, "_invocationList", heap.array("System.Object", handlers));
  return multicast;
}

}  // namespace gcdump
