// Joins what a runtime knows of its types with their metadata, whichever runtime it is.
#pragma once

#include <deque>
#include <forward_list>
#include <map>
#include <unordered_map>

#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/metadata/pe_image.hpp"
#include "dumpfmt/metadata/signature.hpp"

namespace gcdump {

/// The base of the types of RuntimeType::Shape::Continuation.
inline constexpr std::string_view kContinuationType = "System.Runtime.CompilerServices.Continuation";

struct LoadedModule : RuntimeModule {
  ModuleId id = kNone<ModuleId>;  ///< Its place in TypeSystem::modules.
  std::optional<metadata::PeImage> peImage;
  metadata::Definitions definitions;  ///< Empty where the metadata is missing or damaged.
};

struct LoadedType {
  Address handle{};
  RuntimeType runtime;
  MethodTableHead head;                  ///< Zero for a TypeDesc.
  const LoadedModule* module = nullptr;  ///< Never null, but without an id if the runtime did not list it.
  const LoadedType* element = nullptr;
  metadata::TypeNamePtr name;
  bool lacksMetadata = false;

  const metadata::Definitions& definitions() const { return module->definitions; }
  bool isCollectible() const { return runtime.loaderAllocator != Address{}; }
  /// Whether it is the type of that name, or an instantiation of it.
  bool isNamed(std::string_view nameWithoutArguments) const;
};

struct LoadedField : RuntimeField {
  std::string_view name;
  metadata::TypeNamePtr type;
  bool isEvent = false;
  bool isReadOnly = false;

  bool is(metadata::ElementType stored) const { return elementType == raw(stored); }
  /// A reference or a struct. Statics of these two kinds count from the static base; a struct is boxed there.
  bool mayHoldReferences() const;
};

/// What it hands out stays valid as long as it does. Not for several threads at once.
class TypeSystem {
 public:
  TypeSystem(const Memory& memory, Runtime& runtime);

  const Memory& memory() const { return memory_; }
  Runtime& runtime() const { return runtime_; }
  const std::deque<LoadedModule>& modules() const { return modules_; }
  /// Every MethodTable that the runtime lists.
  const std::vector<Address>& listedTypes() const { return listedTypes_; }

  /// Null for what is no type.
  const LoadedType* find(Address handle);
  /// The type, then its bases up to Object.
  std::vector<const LoadedType*> chainOf(const LoadedType& type);
  /// The fields that the type itself declares.
  const std::vector<LoadedField>& fieldsOf(const LoadedType& type);
  /// The same, for a struct whose `layout` may be shared with other instantiations than `exact`.
  std::vector<LoadedField> readFields(const LoadedType& layout, const metadata::TypeName& exact);
  /// An instance field of the type or its bases, or null.
  const LoadedField* findField(const LoadedType& type, std::string_view name);
  /// A type with the layout of the struct in a field of `owner`. Null if none is known.
  const LoadedType* layoutOf(const LoadedField& field, const LoadedType& owner);

 private:
  void addModule(RuntimeModule description);
  const LoadedType* findNamed(Address handle) const;
  /// Adds a type without its name. Null if it was added before, or is no type.
  LoadedType* load(Address handle);
  /// After its arguments have been named.
  metadata::TypeNamePtr nameOf(LoadedType& type);
  void nameStructsLike(std::string_view name);

  const Memory& memory_;
  Runtime& runtime_;
  /// Outermost first, and the last member to go, so that freeing a name never recurses into its arguments.
  std::forward_list<metadata::TypeNamePtr> names_;
  std::deque<LoadedModule> modules_;
  LoadedModule unlistedModule_;
  std::unordered_map<Address, const LoadedModule*> modulesByAddress_;
  std::vector<Column<std::byte>> imageCopies_;
  std::vector<Address> listedTypes_;
  std::unordered_map<Address, std::optional<LoadedType>> types_;
  std::unordered_map<Address, std::vector<LoadedField>> fields_;
  std::multimap<std::string_view, const LoadedType*> structsByLayout_;
  /// By the stems of their names. They move to `structsByLayout_` when one of that stem is asked for.
  std::unordered_map<std::string, std::vector<Address>> unnamedStructs_;
  bool hasListedStructs_ = false;
};

}  // namespace gcdump
