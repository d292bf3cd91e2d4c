#include <fmt/core.h>

#include <unordered_map>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/free_blocks.hpp"
#include "analyzer/shell/heap_filter.hpp"
#include "analyzer/shell/statistics.hpp"
#include "analyzer/shell/values.hpp"
#include "analyzer/sql/heap_access.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxListedStringLength = 100;

/// The stretch of ids outside which no admitted type has an instance.
IdRange<ObjectId> boundsOf(const TypeTotals& totals, const HeapFilter& filter) {
  IdRange<ObjectId> bounds{SIZE_MAX, 0};
  for (const TypeId type : filter.admitsType.ids()) {
    if (filter.admitsType[type] == 0 || totals.endOfInstances[type] == 0) continue;
    bounds.first = std::min<std::size_t>(bounds.first, totals.firstInstance[type]);
    bounds.last = std::max<std::size_t>(bounds.last, totals.endOfInstances[type]);
  }
  return bounds;
}

template <class Visit>
void visitSelected(const Heap& heap, const HeapFilter& filter, Visit&& visit) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree* paths = filter.liveness == Liveness::Any ? nullptr : &heap.paths();
  const IdRange<ObjectId> bounds = boundsOf(heap.totals(), filter);
  for (const HeapFilter::Range& range : filter.ranges) {
    const IdRange<ObjectId> inside = snapshot.objectsIn(range.start, range.end);
    const std::size_t end = std::min(inside.last, bounds.last);
    for (std::size_t index = std::max(inside.first, bounds.first); index < end; ++index) {
      const auto object = makeId<ObjectId>(index);
      if (filter.admitsType[snapshot.objects.types[object]] == 0 ||
          !filter.admitsSize(snapshot.sizeOf(object)))
        continue;
      if (paths == nullptr || paths->isLive(object) == (filter.liveness == Liveness::Live)) visit(object);
    }
  }
}

class HeapListing {
 public:
  HeapListing(ShellSession& session, const ShellArguments& arguments)
      : session_(session),
        heap_(session.heap()),
        snapshot_(heap_.snapshot()),
        filter_(session, arguments),
        isShort_(arguments.has("-short")),
        listsObjects_(isShort_ || !arguments.has("-stat")),
        statistics_(snapshot_) {
    if (!filter_.note.empty() && !isShort_) session.printLine(filter_.note);
    if (filter_.admitsFree) selectFreeBlocks();
  }

  void printObjects(Statistics::Order order) {
    if (!listsObjects_ && filter_.takesWholeTypes) {
      addTotals();
    } else {
      visitSelected(heap_, filter_, [&](ObjectId object) {
        statistics_.add(object);
        if (listsObjects_) list(object);
      });
    }
    if (listsObjects_) listFreeBlocksBefore(kNone<Address>);
    if (isShort_) return;
    if (hasHeading_) session_.print("\n");
    statistics_.print(session_, order);
  }

  void printStrings(Statistics::Order order) {
    const ObjectValues& values = heap_.values();
    if (values.ranges.empty())
      throw Error(fmt::format("{} has no string contents: {}", heap_.name(), kHowToGetValues));
    std::unordered_map<std::string_view, Statistics::Row> byText;
    visitSelected(heap_, filter_, [&](ObjectId object) {
      if (listsObjects_) list(object);
      const auto text =
          stringBytes(values, addresses_.of(snapshot_, object), snapshot_.objects.lengths[object]);
      if (isShort_ || !text) return;
      Statistics::Row& row = byText[asText(*text)];
      row = {row.count + 1, row.bytes + snapshot_.sizeOf(object)};
    });
    if (isShort_) return;

    std::vector<std::pair<std::string_view, Statistics::Row>> rows(byText.begin(), byText.end());
    std::ranges::sort(rows, {}, [&](const auto& row) {
      return std::pair(order == Statistics::Order::ByCount ? row.second.count : row.second.bytes, row.first);
    });
    session_.print(hasHeading_ ? "\nStatistics:\n" : "Statistics:\n");
    session_.print(session_.style().bold(fmt::format("{:>10}  {:>13}  Text", "Count", "TotalSize")) + "\n");
    for (const auto& [text, row] : rows) {
      session_.printLine(fmt::format("{:>10}  {:>13}  {}", formatCount(row.count), formatCount(row.bytes),
                                     quotedText(asBytes(text), kMaxListedStringLength)));
    }
  }

 private:
  void selectFreeBlocks() {
    free_ = &FreeBlocks::of(heap_);
    for (const HeapFilter::Range& range : filter_.ranges) {
      std::size_t block = std::ranges::lower_bound(free_->addresses, range.start) - free_->addresses.begin();
      for (; block < free_->addresses.size() && free_->addresses[block] < range.end; ++block) {
        if (!filter_.admitsSize(free_->sizes[block])) continue;
        statistics_.addFreeBlock(free_->methodTable, free_->sizes[block]);
        if (listsObjects_) freeToList_.push_back(block);
      }
    }
  }

  void addTotals() {
    const TypeTotals& totals = heap_.totals();
    for (const TypeId type : totals.byType.ids()) {
      const Totals& total = totals.byType[type];
      if (filter_.admitsType[type] == 0) continue;
      if (filter_.liveness != Liveness::Dead) statistics_.add(type, {total.liveCount, total.liveBytes});
      if (filter_.liveness != Liveness::Live) statistics_.add(type, {total.deadCount, total.deadBytes});
    }
  }

  void list(ObjectId object) {
    const Address address = addresses_.of(snapshot_, object);
    listFreeBlocksBefore(address);
    printRow(address, snapshot_.typeOf(object).methodTable, snapshot_.sizeOf(object), "");
  }

  void listFreeBlocksBefore(Address address) {
    for (; listedFree_ < freeToList_.size() && free_->addresses[freeToList_[listedFree_]] < address;
         ++listedFree_) {
      const std::size_t block = freeToList_[listedFree_];
      printRow(free_->addresses[block], free_->methodTable, free_->sizes[block], " Free");
    }
  }

  void printRow(Address address, Address methodTable, std::uint64_t size, std::string_view note) {
    if (isShort_) return session_.printAddress(address);
    if (!std::exchange(hasHeading_, true)) {
      session_.print(session_.style().bold(fmt::format("{:>12}  {:>12}  {:>13}", "Address", "MT", "Size")) +
                     "\n");
    }
    session_.print(
        fmt::format("{:012x}  {:012x}  {:>13}{}\n", raw(address), raw(methodTable), formatCount(size), note));
  }

  ShellSession& session_;
  const Heap& heap_;
  const Snapshot& snapshot_;
  HeapFilter filter_;
  bool isShort_;
  bool listsObjects_;
  bool hasHeading_ = false;
  Statistics statistics_;
  AddressMemo addresses_;
  const FreeBlocks* free_ = nullptr;
  std::vector<std::size_t> freeToList_;
  std::size_t listedFree_ = 0;
};

void runDumpHeap(ShellSession& session, const ShellArguments& arguments) {
  const auto order = arguments.has("-bycount") ? Statistics::Order::ByCount : Statistics::Order::BySize;
  HeapListing listing(session, arguments);
  if (arguments.has("-strings")) {
    listing.printStrings(order);
  } else {
    listing.printObjects(order);
  }
}

}  // namespace

ShellCommand dumpHeapCommand() {
  return {.name = "dumpheap",
          .operands = "[START [END]]",
          .maxOperands = 2,
          .summary = "List objects, and count them by type",
          .example = "dumpheap -stat -live -type Order",
          .flags = {{"-stat", "", "Only the table of types"},
                    {"-short", "", "Only addresses"},
                    {"-strings", "", "Count strings by their text; needs values"},
                    {"-type", "TYPE", "Types whose name contains TYPE"},
                    {"-mt", "ADDRESS", "The type with this MethodTable"},
                    {"-min", "BYTES", "Objects of at least this size"},
                    {"-max", "BYTES", "Objects of at most this size"},
                    {"-live", "", "Objects that a root keeps alive"},
                    {"-dead", "", "Garbage"},
                    {"-gen", "GEN", "Objects in gen0, gen1, gen2, loh, poh or frozen"},
                    {"-heap", "N", "Objects on one of server GC's heaps"},
                    {"-bycount", "", "Sort the table by count"},
                    {"-noprogress"},
                    {"-ignoreGCState"}},
          .run = runDumpHeap};
}

}  // namespace gcdump
