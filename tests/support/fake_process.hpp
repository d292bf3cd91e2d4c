// The memory of a made-up .NET process, laid out as the runtime does it, for tests of the heap walk.
#pragma once

#include <map>

#include "dumpfmt/capture/capture.hpp"
#include "dumpfmt/metadata/signature.hpp"
#include "tests/support/metadata_builder.hpp"

namespace gcdump {

class FakeProcess final : public Runtime {
 public:
  struct FieldPlan {
    std::string name;
    metadata::ElementType type = metadata::ElementType::Object;
    bool isStatic = false;
  };

  /// It starts with one gen2 region, and with the types below.
  explicit FakeProcess(std::size_t heapSize = 1 << 16);

  /// Each instance field takes 8 bytes, after those of the parent. Statics lie in an object[] of their own.
  Address defineClass(const std::string& space, const std::string& name, const std::vector<FieldPlan>& fields,
                      Address parent = {});
  Address defineStruct(const std::string& name, const std::vector<FieldPlan>& fields);
  Address defineArray(Address element);

  Address allocate(Address type, std::uint32_t length = 0);
  Address allocateString(std::u16string_view text);
  /// Leaves an allocation context of that size.
  void leaveHole(std::uint64_t size);
  /// Objects allocated from now on lie in a new region, `gap` bytes after the last.
  void startRegion(Generation generation, std::uint64_t gap = 0);

  template <class T>
  void write(Address address, T value) {
    std::memcpy(bytesAt(address), &value, sizeof value);
  }
  /// Writes the 8-byte field of that number. An array's elements start at 1.
  void set(Address object, std::size_t field, Address target) { write(object + 8 + field * 8, target); }

  /// Runs the walk over `memory`, or else over ranges().
  Snapshot capture(const CaptureOptions& options = {});
  Snapshot capture(const Memory& memory, const CaptureOptions& options = {});
  /// Runs the walk as the recorder does, which writes the dump as it goes, and reads that back.
  Snapshot captureThroughFile(CaptureOptions options = {});
  std::vector<MemoryRange> ranges() const;

  std::vector<RuntimeModule> modules() override;
  std::vector<RuntimeThread> threads() override { return {{kThread, {.osId = 42, .managedId = 1}}}; }
  std::vector<Address> typesOf(Address module) override;
  std::optional<RuntimeType> type(Address handle) override;
  std::vector<RuntimeField> fieldsOf(Address methodTable) override { return types_[methodTable].fields; }
  Address staticBase(Address methodTable) override { return types_[methodTable].staticBase; }
  Address threadStaticBase(Address /*methodTable*/, Address /*thread*/) override { return {}; }
  std::optional<RuntimeMethod> method(Address /*methodDesc*/) override { return std::nullopt; }
  Address methodAt(Address /*code*/) override { return {}; }
  CodeRange nativeCode(Address /*methodTable*/, std::uint32_t /*token*/) override { return {}; }

  static constexpr Address kTypeData{0x1000'0000}, kHeap{0x2000'0000}, kThread{0x30};

  HeapLayout layout;
  /// The bytes at kTypeData and kHeap, which tests may damage.
  std::vector<std::byte> typeData;
  std::vector<std::byte> heap;
  std::size_t mostReferencesHeld = 0;  ///< By the snapshot at any one time in captureThroughFile.
  Address objectType{}, stringType{}, objectArrayType{};

 private:
  struct TypePlan {
    RuntimeType description;
    std::vector<RuntimeField> fields;
    std::vector<std::uint32_t> slots;
    std::uint32_t flags = 0;
    std::uint32_t baseSize = 0;
    Address staticBase{};
  };

  Address define(const std::string& space, const std::string& name, const std::vector<FieldPlan>& fields,
                 TypePlan plan);
  Address addMethodTable(TypePlan plan, const std::vector<std::uint64_t>& referenceMap);
  std::byte* bytesAt(Address address);

  MetadataBuilder metadata_;
  std::string builtMetadata_;
  std::map<Address, TypePlan> types_;
};

}  // namespace gcdump
