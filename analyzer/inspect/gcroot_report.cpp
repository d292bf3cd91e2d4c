#include "analyzer/inspect/gcroot_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// An answer in both of its forms.
struct RootAnswer {
  Json json;
  std::string text;

  void addHolders(const Holders& holders, const Style& style) {
    json["paths"] = Json::array();
    json["omitted"] = holders.omitted;
    for (const HeldBy& held : holders.paths) {
      json["paths"].push_back({{"holder", held.holder.empty() ? held.path.front().edge : held.holder},
                               {"path", pathJson(held.path)}});
      if (!held.holder.empty())
        text += fmt::format("\n{}. {}\n", json["paths"].size(), style.bold(printable(held.holder)));
      text += pathText(held.path, held.holder.empty() ? 2 : 3, style);
    }
    if (holders.omitted > 0)
      text += fmt::format("\n{} more. A higher limit shows them.\n", formatCount(holders.omitted));
  }

  std::string render(const Heap& heap, Format format) {
    json["dump"] = heap.name();
    json["warnings"] = heap.snapshot().provenance.warnings;
    return format == Format::Json ? renderJson(json) : text;
  }
};

std::string whyWithoutPath(const Heap& heap, ObjectId object) {
  const Snapshot& snapshot = heap.snapshot();
  if (heap.paths().isLive(object)) return "Only a thread's stack keeps it alive.\n";
  if (snapshot.provenance.isIncomplete)
    return "No root leads to it, but the dump is incomplete, so it may be alive.\n";
  const bool awaitsFinalizer = std::ranges::binary_search(snapshot.gc.registeredForFinalization, object) &&
                               !std::ranges::binary_search(snapshot.gc.suppressedFinalization, object);
  return fmt::format("It is garbage: no root leads to it. The next collection of its generation {}.\n",
                     awaitsFinalizer ? "queues it for its finalizer, and a later one frees it" : "frees it");
}

void explainObject(RootAnswer& answer, const Heap& heap, ObjectId object, const RootSearch& search,
                   const Style& style) {
  const Snapshot& snapshot = heap.snapshot();
  const std::string address = toHex(snapshot.addressOf(object));
  const std::string type = sourceTypeName(snapshot.typeOf(object).name);
  const Generation generation = snapshot.generationOf(object);
  answer.json.update({{"address", address},
                      {"type", type},
                      {"size", snapshot.sizeOf(object)},
                      {"generation", generationName(generation)},
                      {"live", heap.paths().isLive(object)}});
  answer.text += fmt::format(
      "{} {}, {}{}\n", style.bold(printable(type)), address, formatQuantity(snapshot.sizeOf(object), "byte"),
      generation == Generation::Unknown ? "" : ", " + std::string(generationName(generation)));

  const Holders holders = holdersOf(heap, object, search);
  const std::size_t count = holders.paths.size() + holders.omitted;
  if (count == 0) answer.text += whyWithoutPath(heap, object);
  if (search.findsAll && count == 1) answer.text += "It has one holder.\n";
  if (count > 1)
    answer.text += fmt::format("It has {} holders, which must all let go.\n", formatCount(count));
  answer.addHolders(holders, style);
}

ObjectId locate(RootAnswer& answer, const Heap& heap, Address address) {
  const ObjectId object = objectContaining(heap, address);
  const std::uint64_t offset = address - heap.snapshot().addressOf(object);
  answer.json["interior"] = offset != 0;
  answer.json["offset"] = offset;
  if (offset != 0)
    answer.text += fmt::format("{} is an interior address, {} into its object.\n", toHex(address),
                               formatQuantity(offset, "byte"));
  return object;
}

}  // namespace

std::string gcrootReport(const Heap& heap, Address address, const RootSearch& search, Format format,
                         const Style& style) {
  RootAnswer answer;
  explainObject(answer, heap, locate(answer, heap, address), search, style);
  return answer.render(heap, format);
}

std::string gcrootTypeReport(const Heap& heap, std::string_view typeName, const RootSearch& search,
                             Format format, const Style& style) {
  const std::vector<TypeId> types = typesNamed(heap, typeName);
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  Totals sum;
  for (const TypeId type : types) sum += totals.byType[type];
  const std::string& first = snapshot.types[types.front()].name;
  const bool isOneName =
      std::ranges::all_of(types, [&](TypeId type) { return snapshot.types[type].name == first; });
  const std::string name = isOneName ? sourceTypeName(first) : std::string(typeName);

  RootAnswer answer{
      {{"type", name}, {"count", sum.liveCount}, {"bytes", sum.liveBytes}, {"garbage_count", sum.deadCount}}};
  answer.text =
      fmt::format("{}: {} live ({}), {} garbage\n", style.bold(printable(name)), formatCount(sum.liveCount),
                  formatBytes(sum.liveBytes), formatCount(sum.deadCount));
  answer.addHolders(holdersOfTypes(heap, types, search), style);
  return answer.render(heap, format);
}

std::string gcrootFromReport(const Heap& earlier, Address address, const Heap& heap, const RootSearch& search,
                             Format format, const Style& style) {
  const Snapshot& then = earlier.snapshot();
  const Snapshot& now = heap.snapshot();
  if (!sharesIdentity(then.process, now.process, now.provenance)) {
    throw Error(
        fmt::format("objects cannot be followed from {} to {}: both must come from one run under the "
                    "recorder, in that order",
                    earlier.name(), heap.name()));
  }
  RootAnswer answer;
  const ObjectId before = locate(answer, earlier, address);
  const ObjectId object = followObject(then, before, now);
  answer.json["earlier_address"] = toHex(then.addressOf(before));
  answer.json["freed"] = !isSome(object);
  const std::string subject = fmt::format("The {} at {} in {}", sourceTypeName(then.typeOf(before).name),
                                          toHex(then.addressOf(before)), earlier.name());
  if (isSome(object)) {
    answer.text += printable(subject + " is now:") + "\n";
    explainObject(answer, heap, object, search, style);
  } else {
    answer.text += printable(subject + " was freed before " + heap.name() + ".") + "\n";
    answer.json["live"] = false;
    answer.addHolders({}, style);
  }
  return answer.render(heap, format);
}

}  // namespace gcdump
