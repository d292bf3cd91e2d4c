#include "dumpfmt/sources/gcdump/heap_dump.hpp"

#include <array>
#include <atomic>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/base/parallel.hpp"

namespace gcdump::perfview {
namespace {

constexpr std::int32_t kOldestVersion = 9, kNewestVersion = 10;
constexpr std::int64_t kTicksPerMs = 10'000;
constexpr std::int64_t kUnixEpochMs = 62'135'596'800'000;

/// A segment stores the end of each of these, and they lie in memory in the reverse order.
constexpr std::array kSegmentGenerations = {Generation::Gen0, Generation::Gen1, Generation::Gen2,
                                            Generation::Large, Generation::Pinned};

void skipNativeModule(Reader& reader) {
  if (!reader.beginObject("Graphs.Module")) return;
  reader.readString();
  reader.take(8 + 4 + 8);  // Base, size and build time.
  reader.readString();
  reader.take(16 + 4);  // The symbol file's id and age.
  reader.endObject();
}

/// Programs compiled ahead of time leave their type names in a symbol file, and store only numbers.
void readDeferredTypes(Reader& reader, Graph& graph) {
  const std::uint32_t end = reader.readForwardReference();
  const std::size_t count = reader.readCount(9);
  if (count > graph.types.size()) reader.fail("names more types than it has");
  for (const NodeTypeId id : IdRange<NodeTypeId>{0, count}) {
    const auto number = reader.read<std::uint32_t>();
    if (reader.accept(Tag::ObjectReference)) {
      reader.take(sizeof(std::uint32_t));
    } else {
      skipNativeModule(reader);
    }
    const std::string suffix = reader.readString();
    if (graph.types[id].name.empty()) graph.types[id].name = "TypeID(0x" + toHex(number) + ")" + suffix;
  }
  reader.seek(end);
}

Graph readGraph(Reader& reader) {
  const std::optional<ClassInfo> info = reader.beginObject("Graphs.MemoryGraph");
  if (!info) reader.fail("holds no heap");
  Graph graph;
  graph.totalSize = reader.read<std::int64_t>();
  graph.root = reader.read<NodeId>();
  graph.types.resize(reader.readCount(12));
  for (NodeType& type : graph.types) {
    type.name = reader.readString();
    type.usualSize = reader.read<std::int32_t>();
    type.modulePath = reader.readString();
  }
  graph.recordOffsets = reader.take(reader.readCount(4) * 4);
  graph.records = reader.take(reader.readCount(1));
  if (info->minimumReaderVersion >= 1) readDeferredTypes(reader, graph);
  graph.addresses = reader.take(reader.readCount(8) * 8);
  if (graph.addresses.size() != 2 * graph.recordOffsets.size()) reader.fail("lacks some nodes' addresses");
  if (raw(graph.root) >= graph.ids().size()) reader.fail("has no root");
  if (reader.accept(Tag::Byte)) reader.take(1);  // Whether pointers have 64 bits.
  reader.endObject();
  return graph;
}

/// Nodes could share one long record, and so describe a graph far larger than the file.
void checkNodes(const Graph& graph) {
  std::atomic<std::uint64_t> children = 0;
  parallelSlices(graph.ids().size(), [&](std::size_t first, std::size_t last) {
    std::uint64_t sum = 0;
    for (const NodeId id : IdRange<NodeId>{first, last}) sum += graph.node(id).childCount;
    children += sum;
  });
  if (children > graph.records.size())
    throw Error("the .gcdump file claims more references than it can hold");
}

void readSegment(Reader& reader, std::vector<Region>& regions) {
  const std::optional<ClassInfo> info = reader.beginObject("GCHeapDumpSegment");
  if (!info) return;
  auto start = reader.read<Address>();
  const auto end = reader.read<Address>();
  std::array<Address, kSegmentGenerations.size()> ends{};
  for (Address& generationEnd : std::span(ends).first(info->version >= 1 ? 5 : 4)) {
    generationEnd = std::min(reader.read<Address>(), end);
  }
  reader.endObject();
  for (std::size_t index = ends.size(); index-- > 0;) {
    if (ends[index] <= start) continue;
    regions.push_back({.start = start, .end = ends[index], .generation = kSegmentGenerations[index]});
    start = ends[index];
  }
}

std::vector<Region> readRegions(Reader& reader) {
  std::vector<Region> regions;
  if (!reader.beginObject("DotNetHeapInfo")) return regions;
  reader.read<std::int64_t>();  // The size of all segments.
  for (std::size_t left = reader.readCount(1); left > 0; --left) readSegment(reader, regions);
  reader.endObject();
  return regions;
}

void writeGraph(Writer& writer, const Graph& graph) {
  writer.beginObject({.name = "Graphs.MemoryGraph", .version = 1});
  writer.write(graph.totalSize);
  writer.write(graph.root);
  writer.write(static_cast<std::uint32_t>(graph.types.size()));
  for (const NodeType& type : graph.types) {
    writer.writeString(type.name);
    writer.write(type.usualSize);
    writer.writeString(type.modulePath);
  }
  const auto writeArray = [&](Bytes array, std::size_t count) {
    writer.write(static_cast<std::uint32_t>(count));
    writer.append(array);
  };
  writeArray(graph.recordOffsets, graph.ids().size());
  writeArray(graph.records, graph.records.size());
  writeArray(graph.addresses, graph.ids().size());
  writer.write(Tag::Byte);
  writer.write(true);
  writer.endObject();
}

void writeRegions(Writer& writer, const std::vector<Region>& regions) {
  if (regions.empty()) return writer.write(Tag::Null);
  writer.beginObject({.name = "DotNetHeapInfo"});
  std::uint64_t total = 0;
  for (const Region& region : regions) total += region.end - region.start;
  writer.write(total);
  writer.write(static_cast<std::uint32_t>(regions.size()));
  for (const Region& region : regions) {
    writer.beginObject({.name = "GCHeapDumpSegment", .version = 1, .minimumReaderVersion = 1});
    writer.write(region.start);
    writer.write(region.end);
    const Generation stored = region.generation == Generation::Frozen ? Generation::Gen2 : region.generation;
    for (const Generation generation : kSegmentGenerations) {
      writer.write(generation == stored ? region.end : Address{});
    }
    writer.endObject();
  }
  writer.endObject();
}

}  // namespace

Node Graph::node(NodeId id, std::uint32_t offset) const {
  Node node(id, ids().size(), Cursor(records, kSubject).seek(offset));
  Cursor& record = node.children_;
  const auto typeAndFlag = static_cast<std::uint32_t>(readVarint(record));
  node.type = NodeTypeId{typeAndFlag >> 1};
  if (!types.contains(node.type)) record.fail("refers to a type that it does not have");
  const bool hasOwnSize = (typeAndFlag & 1) != 0;
  node.size = static_cast<std::uint32_t>(hasOwnSize ? readVarint(record) : types[node.type].usualSize);
  node.childCount = static_cast<std::uint32_t>(readVarint(record));
  return node;
}

HeapDump readHeapDump(Bytes file) {
  Reader reader(file);
  const std::optional<ClassInfo> info = reader.beginObject("GCHeapDump");
  if (!info) reader.fail("holds no heap");
  if (info->version < kOldestVersion || info->minimumReaderVersion > kNewestVersion) {
    throw Error("the .gcdump file has version " + std::to_string(info->version) +
                ", and only versions 9 and 10 are supported. Collect it with a current dotnet-gcdump");
  }
  HeapDump dump;
  dump.graph = readGraph(reader);
  checkNodes(dump.graph);
  reader.take(1);  // Whether pointers have 64 bits, again.
  dump.countMultiplier = reader.read<float>();
  dump.sizeMultiplier = reader.read<float>();
  if (reader.beginObject("JSHeapInfo")) reader.endObject();
  dump.regions = readRegions(reader);
  dump.log = reader.readString();
  dump.timeMs = std::max<std::int64_t>(reader.read<std::int64_t>() / kTicksPerMs - kUnixEpochMs, 0);
  reader.readString();  // The machine's name.
  dump.processName = reader.readString();
  dump.pid = reader.read<std::uint32_t>();
  reader.read<std::uint64_t>();  // The process's commit size.
  dump.workingSet = reader.read<std::uint64_t>();
  dump.typeMultipliers.resize(reader.readCount(sizeof(float)));
  for (float& multiplier : dump.typeMultipliers) multiplier = reader.read<float>();
  if (reader.accept(Tag::SkipRegion)) reader.seek(reader.readForwardReference());  // COM interop details.
  if (reader.accept(Tag::String)) dump.tool = reader.readString();
  return dump;
}

void writeHeapDump(const HeapDump& dump, int descriptor) {
  Writer writer;
  writer.beginObject({.name = "GCHeapDump", .version = kNewestVersion, .minimumReaderVersion = 8});
  writeGraph(writer, dump.graph);
  writer.write(true);
  writer.write(dump.countMultiplier);
  writer.write(dump.sizeMultiplier);
  writer.write(Tag::Null);
  writeRegions(writer, dump.regions);
  writer.writeString(dump.log);
  const auto sinceYearOne = static_cast<std::uint64_t>(dump.timeMs) + kUnixEpochMs;
  writer.write<std::uint64_t>(dump.timeMs > 0 ? sinceYearOne * kTicksPerMs : 0);
  writer.writeString("");
  writer.writeString(dump.processName);
  writer.write(dump.pid);
  writer.write(std::uint64_t{0});
  writer.write(dump.workingSet);
  writer.write(static_cast<std::uint32_t>(dump.typeMultipliers.size()));
  writer.append(std::as_bytes(std::span(dump.typeMultipliers)));
  writer.writeSkippableNull();
  writer.write(Tag::String);
  writer.writeString(dump.tool);
  writer.endObject();
  writeAll(descriptor, writer.finish());
}

}  // namespace gcdump::perfview
