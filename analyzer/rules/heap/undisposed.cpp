// Objects that are left to their finalizer instead of being disposed.
#include <fmt/core.h>

#include "analyzer/code/finalizer_verdict.hpp"
#include "analyzer/rules/finalizable.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinUndisposed = 100;

/// What the program should have disposed, or "". The framework finalizes its other types on purpose.
std::string whatToDispose(const Inquiry& inquiry, TypeId type) {
  const std::string& name = inquiry.snapshot.types[type].name;
  if (name == "Microsoft.Win32.SafeHandles.SafeFileHandle") return "file stream";
  if (name == "System.Net.Sockets.SafeSocketHandle") return "socket or HttpClient";
  if (!inquiry.traits.isUserType(type) ||
      judgeFinalizer(inquiry.snapshot, type).effect == FinalizerEffect::Nothing)
    return "";
  return shortTypeName(sourceTypeName(name));
}

void checkUndisposed(Inquiry& inquiry) {
  // Behind a stuck queue everything waits, disposable or not.
  if (std::ranges::count(inquiry.findings, "finalizer queue", &Finding::holder) != 0) return;
  const Snapshot& snapshot = inquiry.snapshot;
  for (const auto& [type, instances] : finalizableInstancesOf(inquiry.heap)) {
    const std::string& name = snapshot.types[type].name;
    const Readings finalized =
        inquiry.read([&](const Summary& summary) { return countOf(summary.tallies.finalizedByType, name); },
                     Fact::Allocations);
    if (finalized.recent() + instances.doomed < kMinUndisposed) continue;
    const std::string owner = whatToDispose(inquiry, type);
    if (owner.empty()) continue;
    Finding finding{.rule = "undisposed",
                    .holder = methodName(snapshot, snapshot.types[type].finalizer),
                    .type = sourceTypeName(name),
                    .count = finalized.recent() + instances.doomed,
                    .origins = originsOf(snapshot, instances.objects)};
    if (!instances.objects.empty()) finding.example = snapshot.addressOf(instances.objects.back());
    finding.evidence = {fmt::format("{} died without being disposed: {} still wait for their finalizer",
                                    countedVictims(finding), formatCount(instances.doomed))};
    finding.evidence[0] += finalized.recent() == 0
                               ? "."
                               : fmt::format(", and {} went through it {}.", formatCount(finalized.recent()),
                                             finalized.isSeries() ? "between the dumps" : "since the start");
    finding.advice = fmt::format(
        "Dispose each {} with `using`. Until a collection finds it, what it owns stays open.", owner);
    inquiry.findings.push_back(std::move(finding));
  }
}

}  // namespace

const HeapRule kUndisposedRule{{"undisposed"}, {Fact::Finalization}, checkUndisposed};

}  // namespace gcdump
