// Objects that are left to their finalizer instead of being disposed.
#include <fmt/core.h>

#include "analyzer/code/finalizer_verdict.hpp"
#include "analyzer/rules/finalizable.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"
#include "dumpfmt/capture/finalizers.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinUndisposed = 100;

bool canBeDisposed(const Snapshot& snapshot, TypeId type) {
  for (; isSome(type); type = snapshot.types[type].base) {
    if (std::ranges::any_of(snapshot.methods, [&](const Method& method) {
          return isDisposeMethod(method.name) && method.typeName == snapshot.types[type].name;
        }))
      return true;
  }
  return false;
}

/// Empty for a type that is meant to be finalized, as most of the runtime's and of libraries are.
std::string adviceFor(const Inquiry& inquiry, TypeId type) {
  const bool isPrograms = inquiry.traits.isProgramType(type);
  if (isPrograms && judgeFinalizer(inquiry.snapshot, type).effect == FinalizerEffect::Nothing) return "";
  if (isPrograms && !canBeDisposed(inquiry.snapshot, type)) return "";
  Description description;
  description.addWord(Aspect::Is, "undisposed");
  description.addWord(Aspect::Is, isPrograms ? "program" : "library");
  description.addType(Aspect::Member, inquiry.snapshot.types[type].name, isPrograms);
  const Pattern pattern = findPattern(description, inquiry.options.patterns);
  return pattern.rule == "undisposed" ? pattern.advice : "";
}

void checkUndisposed(Inquiry& inquiry) {
  // Behind a stuck queue everything waits, disposable or not.
  if (std::ranges::count(inquiry.findings, "finalizer queue", &Finding::holder) != 0) return;
  const Snapshot& snapshot = inquiry.snapshot;
  for (const auto& [type, instances] : finalizableInstancesOf(inquiry.heap)) {
    const std::string& name = snapshot.types[type].name;
    const HolderHistory finalized =
        inquiry.read([&](const Summary& summary) { return countOf(summary.tallies.finalizedByType, name); },
                     Fact::Allocations);
    if (recentOf(finalized) + instances.doomed < kMinUndisposed) continue;
    // Those that own much native memory have their finding already.
    if (inquiry.countsNativeBytes() &&
        countOf(inquiry.series.after().native.abandonedBytes, name) >= kLeastAbandonedBytes)
      continue;
    const std::string advice = adviceFor(inquiry, type);
    if (advice.empty()) continue;
    Finding finding{.rule = "undisposed",
                    .holder = methodName(snapshot, snapshot.types[type].finalizer),
                    .type = sourceTypeName(name),
                    .count = recentOf(finalized) + instances.doomed,
                    .origins = originsOf(inquiry.heap, instances.objects)};
    if (!instances.objects.empty()) finding.example = snapshot.addressOf(instances.objects.back());
    finding.notes = {fmt::format("{} died without being disposed: {} still wait for their finalizer",
                                 countedVictims(finding), formatCount(instances.doomed))};
    finding.notes[0] +=
        recentOf(finalized) == 0
            ? "."
            : fmt::format(", and {} went through it {}.", formatCount(recentOf(finalized)),
                          finalized.isSeries() ? "between the dumps" : "since the recording began");
    finding.advice = advice;
    inquiry.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kUndisposedRule{{"undisposed"}, {Fact::Finalization}, checkUndisposed};

}  // namespace gcdump
