#include "analyzer/shell/heap_filter.hpp"

#include <fmt/core.h>

#include <array>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/shell/free_blocks.hpp"
#include "analyzer/text/caseless.hpp"

namespace gcdump {
namespace {

Generation generationNamed(const std::string& typed) {
  constexpr std::array<std::string_view, raw(Generation::Unknown)> kOtherNames = {"0",     "1",      "2",
                                                                                  "large", "pinned", "foh"};
  for (const Generation generation : IdRange<Generation>{0, kOtherNames.size()}) {
    if (equalsIgnoringCase(typed, generationName(generation)) ||
        equalsIgnoringCase(typed, kOtherNames[raw(generation)])) {
      return generation;
    }
  }
  throw Error(fmt::format("unknown generation '{}': use gen0, gen1, gen2, loh, poh or frozen", typed));
}

/// As in SOS, any part of a name will do. What is part of none is read as `gcroot --type` reads it.
IdVector<TypeId, std::uint8_t> typesMatching(const Heap& heap, std::string text, std::string& note) {
  const auto& types = heap.snapshot().types;
  const TypeTotals& totals = heap.totals();
  std::ranges::replace(text, '+', '.');
  IdVector<TypeId, std::uint8_t> matches(types.size());
  for (const TypeId type : types.ids()) {
    matches[type] =
        totals.endOfInstances[type] != 0 && types[type].name.find(text) != std::string::npos ? 1 : 0;
  }
  if (std::ranges::count(matches, 1) > 0 || text == "Free") return matches;
  try {
    for (const TypeId type : typesNamed(heap, text)) matches[type] = 1;
  } catch (const Error& absence) {
    note = absence.what();
  }
  return matches;
}

std::vector<HeapFilter::Range> rangesOf(const ShellSession& session, const ShellArguments& arguments) {
  const std::vector<std::string>& bounds = arguments.operands;
  const HeapFilter::Range whole{bounds.empty() ? Address{} : parseAddress(bounds[0]),
                                bounds.size() < 2 ? kNone<Address> : parseAddress(bounds[1])};
  if (whole.end < whole.start) throw Error("the end of the range lies before its start");
  if (!arguments.has("-gen") && !arguments.has("-heap")) return {whole};

  session.require(Fact::Generations, "generations");
  const auto generation =
      arguments.has("-gen") ? std::optional(generationNamed(*arguments.text("-gen"))) : std::nullopt;
  const auto heap = arguments.number("-heap");
  std::vector<HeapFilter::Range> ranges;
  for (const Region& region : session.heap().snapshot().gc.regions) {
    if (generation.value_or(region.generation) != region.generation ||
        heap.value_or(region.heap) != region.heap)
      continue;
    ranges.push_back({std::max(region.start, whole.start), std::min(region.end, whole.end)});
  }
  return ranges;
}

}  // namespace

MethodTableFilter::MethodTableFilter(const ShellArguments& arguments) {
  if (const auto typed = arguments.text("-mt")) wanted_ = parseAddress(*typed);
}

HeapFilter::HeapFilter(const ShellSession& session, const ShellArguments& arguments)
    : minSize(arguments.number("-min").value_or(0)), ranges(rangesOf(session, arguments)) {
  const Heap& heap = session.heap();
  const auto& types = heap.snapshot().types;
  if (arguments.has("-live") && arguments.has("-dead")) throw Error("no object is both -live and -dead");
  if (arguments.has("-live")) liveness = Liveness::Live;
  if (arguments.has("-dead")) liveness = Liveness::Dead;
  if (const std::uint64_t limit = arguments.number("-max").value_or(0); limit != 0) maxSize = limit;
  takesWholeTypes = minSize == 0 && maxSize == UINT64_MAX && arguments.operands.empty() &&
                    !arguments.has("-gen") && !arguments.has("-heap");

  const auto name = arguments.text("-type");
  const MethodTableFilter methodTable(arguments);
  const bool wantsStrings = arguments.has("-strings");
  admitsType = name ? typesMatching(heap, *name, note) : decltype(admitsType)(types.size(), 1);
  for (const TypeId id : types.ids()) {
    const Type& type = types[id];
    if (!methodTable.admits(type.methodTable) || (wantsStrings && type.kind != TypeKind::String)) {
      admitsType[id] = 0;
    }
  }
  admitsFree = liveness != Liveness::Live && !wantsStrings && name.value_or("Free") == "Free" &&
               methodTable.admits(FreeBlocks::of(heap).methodTable);
}

}  // namespace gcdump
