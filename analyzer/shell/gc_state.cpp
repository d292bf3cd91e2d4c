// `gcwhere`, `finalizequeue` and `gchandles`: the collector's own bookkeeping.
#include <fmt/format.h>

#include <array>
#include <map>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/heap_filter.hpp"
#include "analyzer/shell/statistics.hpp"
#include "analyzer/sql/heap_access.hpp"
#include "analyzer/text/caseless.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::array<std::pair<RootKind, std::string_view>, 8> kHandleKinds = {{
    {RootKind::StrongHandle, "Strong"},
    {RootKind::PinnedHandle, "Pinned"},
    {RootKind::AsyncPinnedHandle, "AsyncPinned"},
    {RootKind::RefCountedHandle, "RefCounted"},
    {RootKind::WeakShortHandle, "WeakShort"},
    {RootKind::WeakLongHandle, "WeakLong"},
    {RootKind::WeakOtherHandle, "WeakOther"},
    {RootKind::DependentHandle, "Dependent"},
}};

void runGcWhere(ShellSession& session, const ShellArguments& arguments) {
  constexpr std::array kSosNames = {"0", "1", "2", "large", "pinned", "frozen", "???"};
  session.require(Fact::Generations, "generations");
  const Snapshot& snapshot = session.heap().snapshot();
  const Address address = parseAddress(arguments.operands.front());
  const Region* region = snapshot.regionAt(address);
  if (region == nullptr)
    return session.printLine(fmt::format("Address {} not found in the managed heap.", toHex(address)));

  const ObjectId object = snapshot.objectAt(address);
  std::string content = "free space";
  if (isSome(object)) {
    const Address start = snapshot.addressOf(object);
    content = fmt::format("{}{}, {}", start == address ? "" : fmt::format("interior of {} ", toHex(start)),
                          snapshot.typeOf(object).name, formatQuantity(snapshot.sizeOf(object), "byte"));
  }
  session.print(Table{{{"", "Address"}, {"", "Heap"}, {"", "Generation"}, {"", "Allocated"}, {"", "Object"}},
                      {{paddedHex(address), region->heap, kSosNames[raw(region->generation)],
                        toHex(region->start) + "-" + toHex(region->end), content}}});
}

void runFinalizeQueue(ShellSession& session, const ShellArguments& arguments) {
  session.require(Fact::Finalization, "the finalization queues");
  const Snapshot& snapshot = session.heap().snapshot();
  HeapAccess access(session.heap());
  const MethodTableFilter methodTable(arguments);
  const bool isShort = arguments.has("-short");
  const bool listsObjects = !arguments.has("-stat") && !arguments.has("-summary");
  const bool wantsAllReady = arguments.has("-allReady");
  if (!isShort) {
    session.printLine(fmt::format("{} registered for finalization, {} ready to run; {} of these suppressed",
                                  formatCount(snapshot.gc.registeredForFinalization.size()),
                                  formatCount(access.readyForFinalization().size()),
                                  formatCount(snapshot.gc.suppressedFinalization.size())));
  }

  Statistics statistics(snapshot);
  AddressMemo addresses;
  for (const ObjectId object : access.finalizable()) {
    const Type& type = snapshot.typeOf(object);
    if (!methodTable.admits(type.methodTable)) continue;
    const auto isReady = [&] { return std::ranges::binary_search(access.readyForFinalization(), object); };
    if (wantsAllReady && access.paths().isLive(object) && !isReady()) continue;
    statistics.add(object);
    if (isShort) {
      session.printAddress(addresses.of(snapshot, object));
    } else if (listsObjects) {
      const bool isSuppressed = std::ranges::binary_search(snapshot.gc.suppressedFinalization, object);
      session.printLine(fmt::format("{}  {:<10}  {}{}", paddedHex(addresses.of(snapshot, object)),
                                    isReady() ? "ready" : "registered", type.name,
                                    isSuppressed ? " (suppressed)" : ""));
    }
  }
  if (!isShort) statistics.print(session);
}

/// All kinds, or the one that -type names.
std::map<RootKind, std::string_view> wantedHandleKinds(const ShellArguments& arguments) {
  const std::optional<std::string> typed = arguments.text("-type");
  std::map<RootKind, std::string_view> kinds;
  std::vector<std::string_view> names;
  for (const auto& [kind, name] : kHandleKinds) {
    if (!typed || equalsIgnoringCase(*typed, name)) kinds[kind] = name;
    names.emplace_back(name);
  }
  if (kinds.empty())
    throw Error(fmt::format("unknown kind of handle '{}': use one of {}", *typed, fmt::join(names, ", ")));
  return kinds;
}

void printHandle(ShellSession& session, const Root& root, std::string_view kind) {
  const Snapshot& snapshot = session.heap().snapshot();
  std::string line = fmt::format("{}  {:<11}  ", paddedHex(root.slot), kind);
  if (!isSome(root.object)) return session.printLine(line + "null");
  line += fmt::format("{}  {:>11}  {}", paddedHex(snapshot.addressOf(root.object)),
                      formatCount(snapshot.sizeOf(root.object)), snapshot.typeOf(root.object).name);
  if (root.kind == RootKind::DependentHandle) {
    snapshot.objects.visitReferences(root.object, [&](const Reference& reference) {
      if (reference.kind == ReferenceKind::Dependent)
        line += " -> " + paddedHex(snapshot.addressOf(reference.target));
      return line.size() < 200;
    });
  }
  session.printLine(line);
}

void runGcHandles(ShellSession& session, const ShellArguments& arguments) {
  session.require(Fact::Handles, "handles");
  const Snapshot& snapshot = session.heap().snapshot();
  const std::map<RootKind, std::string_view> kinds = wantedHandleKinds(arguments);
  const bool listsHandles = !arguments.has("-stat");
  if (listsHandles) {
    session.print(session.style().bold(
                      fmt::format("{:<14}{:<13}{:<14}{:>11}  Type", "Handle", "Kind", "Object", "Size")) +
                  "\n");
  }
  Statistics statistics(snapshot);
  std::map<RootKind, std::uint64_t> counts;
  for (const Root& root : snapshot.roots) {
    const auto kind = kinds.find(root.kind);
    if (kind == kinds.end()) continue;
    ++counts[root.kind];
    if (isSome(root.object)) statistics.add(root.object);
    if (listsHandles) printHandle(session, root, kind->second);
  }
  if (listsHandles) session.print("\n");
  statistics.print(session);
  Table table{{{"", "Handles"}, {"", "Count", Unit::Count}}};
  for (const auto& [kind, count] : counts) table.rows.push_back({std::string(kinds.at(kind)), count});
  session.print("\n" + table.text(session.style()));
}

}  // namespace

ShellCommand gcWhereCommand() {
  return {"gcwhere",
          "",
          "ADDRESS",
          1,
          1,
          "Show the generation and region of an address",
          "gcwhere 7f12a4000028",
          {},
          runGcWhere};
}

ShellCommand finalizeQueueCommand() {
  return {"finalizequeue",
          "fq",
          "",
          0,
          0,
          "List the objects that have a finalizer to run",
          "finalizequeue -stat",
          {{"-stat", "", "Only the table of types"},
           {"-short", "", "Only addresses"},
           {"-allReady", "", "Only those that are ready, or will be after a full collection"},
           {"-mt", "ADDRESS", "The type with this MethodTable"},
           {"-summary"},
           {"-detail"}},
          runFinalizeQueue};
}

ShellCommand gcHandlesCommand() {
  return {"gchandles",
          "",
          "",
          0,
          0,
          "List the GC handles",
          "gchandles -type Pinned",
          {{"-stat", "", "Only the tables of types and kinds"},
           {"-type", "KIND",
            "Strong, Pinned, AsyncPinned, RefCounted, WeakShort, WeakLong, WeakOther or Dependent"},
           {"-perdomain"}},
          runGcHandles};
}

}  // namespace gcdump
