#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool isContainerName(std::string_view name) {
  return name == "System.Object" ||
         startsWithAny(
             name, {"System.Collections.", "System.Tuple<", "System.ValueTuple<", "System.Lazy<",
                    "System.Runtime.CompilerServices.StrongBox<", "System.Threading.AsyncLocalValueMap."});
}

/// For sources that know no base types.
bool isDelegateName(std::string_view name) {
  const std::string_view plain = name.substr(0, name.find('<'));
  return plain.ends_with("EventHandler") || plain == "System.Action" || plain == "System.Func";
}

}  // namespace

bool isFrameworkName(std::string_view name) {
  return name == "mscorlib" || name == "System" || name == "testhost" ||
         startsWithAny(name, {"System.", "Microsoft.", "Internal.", "Interop.", "Mono.", "MS.Internal."}) ||
         startsWithAny(name, {"xunit.", "Xunit.", "nunit.", "NUnit.Framework.", "NUnit3.",
                              "MSTest.TestFramework", "MSTest.TestAdapter", "MSTestAdapter.", "GcDump."});
}

TypeTraits::TypeTraits(const Snapshot& snapshot) : snapshot_(snapshot) {
  roles_.reserve(snapshot.types.size());
  for (const Type& type : snapshot.types) roles_.add(roleOf(snapshot, type));
}

TypeTraits::Role TypeTraits::roleOf(const Snapshot& snapshot, const Type& type) {
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Delegate || isContainerName(type.name)) {
    return Role::Plumbing;
  }
  if (!snapshot.provenance.has(Fact::Fields)) {
    // Such sources drop the outer class of a nested type, which leaves a collection's nodes without a
    // namespace.
    if (isDelegateName(type.name) || startsWithAny(type.name, {"Node<", "Tables<", "Entry<"}))
      return Role::Plumbing;
    if (isFrameworkName(type.name) || type.name.starts_with("UNKNOWN ")) return Role::Framework;
  }
  const bool hasAssembly = isSome(type.module) && !snapshot.modules[type.module].assembly.empty();
  return isFrameworkName(hasAssembly ? snapshot.modules[type.module].assembly : type.name) ? Role::Framework
                                                                                           : Role::User;
}

bool TypeTraits::isUserField(FieldId field) const {
  return isSome(field) && isUserType(snapshot_.fields[field].declaringType);
}

const TypeTraits& Heap::traits() const {
  const auto build = [](const Heap& heap) { return std::make_shared<const TypeTraits>(heap.snapshot()); };
  return *static_cast<const TypeTraits*>(part({"traits", "Reading types", build}));
}

}  // namespace gcdump
