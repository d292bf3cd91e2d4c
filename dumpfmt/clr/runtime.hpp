// What capture must learn from a runtime's own structures. Names, signatures and IL come from metadata, and
// sizes and reference maps from the MethodTable's fixed head, so an implementation supplies none of those.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/roots.hpp"

namespace gcdump {

struct RuntimeModule {
  Address address{};
  /// Where its PE image starts; null for a dynamic module. Flat and mapped images are told apart by content.
  Address image{};
  Bytes metadata;    ///< May stay empty when the image has it.
  std::string path;  ///< With forward slashes. Only used to find a PDB and a deps file.
  bool isCollectible = false;
  bool isDynamic = false;
};

/// What a type handle, meaning a MethodTable or a tagged TypeDesc, stands for.
struct RuntimeType {
  /// From .NET 11 on, the runtime can suspend an async method itself, into an object of a Continuation type.
  /// Such a type has no metadata, and serves all methods whose locals have its layout.
  enum class Shape : std::uint8_t {
    Definition,
    Continuation,
    Vector,
    Array,
    Pointer,
    ByRef,
    FunctionPointer,
    Variable
  };

  Shape shape = Shape::Definition;
  Address module{};
  std::uint32_t token = 0;  ///< A TypeDef of `module`.
  Address parent{};
  /// The type handles of an instantiation, or the one element type of an array, pointer or byref.
  std::vector<Address> arguments;
  std::uint32_t rank = 0;     ///< Of Shape::Array.
  Address loaderAllocator{};  ///< Only of a collectible type.
};

struct RuntimeField {
  enum class Storage : std::uint8_t { Instance, Static, ThreadStatic };

  std::uint32_t token = 0;
  /// From the end of the MethodTable pointer, or from the static base.
  std::uint32_t offset = 0;
  std::uint8_t elementType = 0;
  Storage storage = Storage::Instance;
};

struct RuntimeMethod {
  Address methodTable{};
  std::uint32_t token = 0;  ///< A MethodDef of that type's module, or 0 for a method without metadata.
  std::string name;         ///< Only for a method without metadata.
};

struct RuntimeThread {
  Address address{};
  Thread thread;
};

struct CodeRange {
  Address start{};
  std::uint32_t size = 0;
};

/// Any address may be wrong: answer with nothing, and never throw. Capture calls from one thread at a time,
/// but not always from the same one.
class Runtime {
 public:
  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  /// The entry assembly's module comes first, where it is known.
  virtual std::vector<RuntimeModule> modules() = 0;
  virtual std::vector<RuntimeThread> threads() = 0;
  /// The MethodTables that a module defines and, where they can be listed, the instantiations that it holds.
  virtual std::vector<Address> typesOf(Address module) = 0;

  /// Nothing unless `handle` is a valid type: this is how the walk recognises damage.
  virtual std::optional<RuntimeType> type(Address handle) = 0;
  /// The fields that the type itself declares, without RVA statics.
  virtual std::vector<RuntimeField> fieldsOf(Address methodTable) = 0;
  /// A quick way to pass over the many types that have no statics.
  virtual bool mayHaveStatics(Address /*methodTable*/) { return true; }
  /// What the offsets of a type's reference and struct statics count from; null until they are allocated.
  virtual Address staticBase(Address methodTable) = 0;
  virtual Address threadStaticBase(Address methodTable, Address thread) = 0;
  /// The slot through which a thread keeps the storage of its thread statics alive, where no handle does.
  virtual Address threadStorageSlot(Address /*thread*/) { return {}; }

  virtual std::optional<RuntimeMethod> method(Address methodDesc) = 0;
  /// The MethodDesc behind an address in managed code or a precode stub, or null.
  virtual Address methodAt(Address code) = 0;
  /// The compiled code of a method that the type declares; empty if there is none yet.
  virtual CodeRange nativeCode(Address methodTable, std::uint32_t token) = 0;
  /// The IL offset of the call that returns to `returnAddress`.
  virtual std::optional<std::uint32_t> ilOffsetAt(Address /*returnAddress*/) { return std::nullopt; }
};

/// A generic MethodTable's type arguments. Every supported runtime keeps them in the same place.
std::vector<Address> readInstantiation(const Memory& memory, Address methodTable);
/// An array MethodTable's element type handle, likewise.
Address readElementType(const Memory& memory, Address methodTable);

}  // namespace gcdump
