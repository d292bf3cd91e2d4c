// Finalizers that achieve nothing, and still cost each instance a collection.
#include <fmt/core.h>

#include "analyzer/code/disassembly.hpp"
#include "analyzer/code/finalizer_verdict.hpp"
#include "analyzer/graph/retention.hpp"
#include "analyzer/rules/finalizable.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxInstructionsShown = 20;

/// The types that share one finalizer.
struct FinalizerUsers {
  std::vector<TypeId> idle;  ///< For which it does nothing.
  bool isNeededByOthers = false;
};

std::vector<std::string> nativeListing(const Method& method, Cpu cpu) {
  const std::vector<NativeInstruction> instructions =
      disassemble(method.nativeCode, method.nativeAddress, cpu);
  std::vector<std::string> lines;
  for (const NativeInstruction& instruction :
       std::span(instructions).first(std::min(instructions.size(), kMaxInstructionsShown))) {
    lines.push_back(toHex(instruction.address) + "  " + instruction.text);
  }
  if (instructions.size() > lines.size())
    lines.push_back("and " + formatQuantity(instructions.size() - lines.size(), "more instruction"));
  return lines;
}

void addFinalizationCost(const FinalizableInstances& all, Finding& finding) {
  std::string queued =
      fmt::format("Queued for finalization: {}", formatQuantity(all.objects.size(), "instance"));
  if (all.suppressed > 0) queued += fmt::format(", {} with it suppressed", formatCount(all.suppressed));
  if (all.doomed > 0) queued += fmt::format(", {} dead and kept for it", formatCount(all.doomed));
  if (all.promoted > 0) queued += fmt::format(", {} of those already promoted", formatCount(all.promoted));
  finding.notes.push_back(queued + ".");
  if (all.finalized > 0) {
    finding.notes.push_back(
        fmt::format("Of {} allocated so far, {} were promoted a generation only to be finalized.",
                    formatCount(all.allocated), formatCount(all.finalized)));
  }
}

Finding describeEmptyFinalizer(const Inquiry& inquiry, MethodId finalizer, const FinalizerUsers& users) {
  const Snapshot& snapshot = inquiry.snapshot;
  const auto& byType = finalizableInstancesOf(inquiry.heap);
  FinalizableInstances all;
  for (const TypeId type : users.idle) {
    const FinalizableInstances& instances = byType.at(type);
    all.objects.insert(all.objects.end(), instances.objects.begin(), instances.objects.end());
    for (const auto figure :
         {&FinalizableInstances::suppressed, &FinalizableInstances::doomed, &FinalizableInstances::promoted,
          &FinalizableInstances::allocated, &FinalizableInstances::finalized}) {
      all.*figure += instances.*figure;
    }
  }
  const TypeId type =
      std::ranges::max(users.idle, {}, [&](TypeId idle) { return byType.at(idle).objects.size(); });
  Finding finding{.rule = "empty-finalizer",
                  .holder = methodName(snapshot, finalizer),
                  .type = sourceTypeName(snapshot.types[type].name),
                  .count = all.objects.size(),
                  .bytes = retentionOf(inquiry.heap, all.objects).retainedBytes,
                  .code = nativeListing(snapshot.methods[finalizer], snapshot.process.cpu),
                  .origins = originsOf(inquiry.heap, all.objects)};
  if (!byType.at(type).objects.empty()) finding.example = snapshot.addressOf(byType.at(type).objects.back());

  const std::vector<MethodId> methods = judgeFinalizer(snapshot, type).methods;
  finding.notes = {methods.size() > 1
                       ? fmt::format("The finalizer of {} only calls {}, which then does nothing.",
                                     finding.type, methodName(snapshot, methods[1]))
                       : fmt::format("The finalizer of {} does nothing.", finding.type)};
  addFinalizationCost(all, finding);
  finding.advice = users.isNeededByOthers
                       ? "Move the finalizer down to the subclasses that release something, or call "
                         "GC.SuppressFinalize in the constructor."
                       : "Remove the finalizer. Only a class that owns a native resource directly needs one.";
  return finding;
}

void checkFinalizers(Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::map<MethodId, FinalizerUsers> finalizers;
  for (const auto& [type, instances] : finalizableInstancesOf(inquiry.heap)) {
    if (!inquiry.traits.isProgramMethod(snapshot.types[type].finalizer)) continue;
    FinalizerUsers& users = finalizers[snapshot.types[type].finalizer];
    if (judgeFinalizer(snapshot, type).effect == FinalizerEffect::Nothing) {
      users.idle.push_back(type);
    } else {
      users.isNeededByOthers = true;
    }
  }
  for (const auto& [finalizer, users] : finalizers) {
    if (!users.idle.empty()) inquiry.findings.push_back(describeEmptyFinalizer(inquiry, finalizer, users));
  }
}

}  // namespace

const Rule kEmptyFinalizerRule{{"empty-finalizer"}, {Fact::Finalization, Fact::Methods}, checkFinalizers};

}  // namespace gcdump
