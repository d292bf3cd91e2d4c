// Writes .gcdump files node by node, and sums up what is read from them.
#pragma once

#include <sys/mman.h>

#include <map>
#include <string>
#include <vector>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/gcdump/heap_dump.hpp"

namespace gcdump::perfview {

/// What `write(descriptor)` writes.
inline std::string captureFile(const auto& write) {
  const Descriptor file(memfd_create("test", 0));
  write(file.get());
  return std::string(asText(MappedFile(file.get(), "test").bytes()));
}

/// Nodes are numbered from 0 as they are added, and the last one is the root.
class GraphFile {
 public:
  GraphFile() {
    dump.tool = "dotnet-gcdump";
    dump.graph.types.add({.name = "UNDEFINED"});
    for (int field = 0; field < 2; ++field) writeVarint(records_, 0);
  }

  int object(const std::string& type, std::uint64_t address, int size,
             const std::vector<int>& children = {}) {
    const int node = undefined(address);
    offsets_.back() = static_cast<std::uint32_t>(records_.size());
    const NodeTypeId id = dump.graph.types.add({.name = type, .modulePath = "C:\\Users\\ann\\Shop.dll"});
    for (const int field : {static_cast<int>(raw(id)) * 2 + 1, size, static_cast<int>(children.size())}) {
      writeVarint(records_, field);
    }
    for (const int child : children) writeVarint(records_, child - node);
    return node;
  }
  int group(const std::string& name, const std::vector<int>& children) {
    return object(name, 0, 0, children);
  }
  int undefined(std::uint64_t address) {
    addresses_.add(Address{address});
    offsets_.add(0);
    return static_cast<int>(offsets_.size() - 1);
  }
  /// Adds a node that shares the previous one's record.
  void repeat() {
    const std::uint32_t offset = offsets_.back();
    undefined(8);
    offsets_.back() = offset;
  }

  std::string bytes() {
    dump.graph.root = makeId<NodeId>(offsets_.size() - 1);
    dump.graph.recordOffsets = std::as_bytes(offsets_.span());
    dump.graph.records = records_.span();
    dump.graph.addresses = std::as_bytes(addresses_.span());
    return captureFile([&](int descriptor) { writeHeapDump(dump, descriptor); });
  }
  Snapshot read() { return readGcDumpFile(asBytes(bytes())); }

  HeapDump dump;

 private:
  Column<std::uint32_t> offsets_;
  Column<std::byte> records_;
  Column<Address> addresses_;
};

/// The count and bytes of each type name, garbage included.
inline std::map<std::string, std::pair<int, int>> totalsByName(const Snapshot& snapshot) {
  std::map<std::string, std::pair<int, int>> totals;
  for (const ObjectId object : snapshot.objects.ids()) {
    auto& [count, bytes] = totals[snapshot.typeOf(object).name];
    ++count;
    bytes += static_cast<int>(snapshot.sizeOf(object));
  }
  return totals;
}

inline Snapshot roundTrip(const Snapshot& snapshot) {
  return readGcDumpFile(asBytes(captureFile([&](int descriptor) { writeGcDumpFile(snapshot, descriptor); })));
}

}  // namespace gcdump::perfview
