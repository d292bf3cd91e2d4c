#include "gc/recorder/attach/built_in_engine.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/clr/runtime_layout.hpp"
#include "gc/interface/libraries.hpp"
#include "gc/interface/vtable_patch.hpp"
#include "gc/recorder/attach/code_references.hpp"
#include "gc/recorder/native/import_hooks.hpp"

namespace gcdump {
namespace {

using gcapi::Collector;
using gcapi::ExecutionEngine;
using gcapi::HandleManager;

/// Zero where nothing is mapped. It reads through a pipe, since a sandbox may forbid process_vm_readv.
template <class T = Address>
T peek(Address address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw AttachRefused{AttachOutcome::Failed};
  const Descriptor outlet(ends[0]);
  const Descriptor inlet(ends[1]);
  T value{};
  // Not by the C library, whose wrappers may check the address themselves.
  const bool isRead = syscall(SYS_write, inlet.get(), raw(address), sizeof value) == sizeof value &&
                      read(outlet.get(), &value, sizeof value) == sizeof value;
  return isRead ? value : T{};
}

Address onlyOne(const std::set<Address>& candidates) {
  if (candidates.size() != 1) throw AttachRefused{AttachOutcome::Unverified};
  return *candidates.begin();
}

class RuntimeImage {
 public:
  explicit RuntimeImage(const void* code)
      : code_(code),
        all_(memoryOfLibraryAt(code, PF_R)),
        text_(memoryOfLibraryAt(code, PF_X)),
        data_(memoryOfLibraryAt(code, PF_W)) {}

  /// Those of a collector in another library point there, and are not found.
  const CollectorVariables& collectorVariables() const try {
    return *toPointer<const CollectorVariables>(findCollector(all_, toAddress(baseOfCode(code_))));
  } catch (const Error&) {
    throw AttachRefused{AttachOutcome::OwnCollector};
  }

  bool holds(Address address) const { return !all_.from(address).empty(); }

  /// The runtime exports a table of its variables for debuggers, and one of the first points at the
  /// collector.
  Address findCollectorObject(const CollectorVariables& variables) const {
    constexpr std::uint32_t kEntriesSearched = 60;
    std::set<Address> objects;
    for (const Address variable :
         all_.array<Address>(toAddress(symbolBeside(code_, "g_dacTable")), kEntriesSearched)) {
      const Address object = data_.pointer(variable);
      const auto isIt = [&](Address used) { return used == variables.invalidStructures; };
      if (hasGetter(peek(object), slotOf(&Collector::generationBudget),
                    slotOf(&Collector::areStructuresValid), isIt))
        objects.insert(object);
    }
    return onlyOne(objects);
  }

  /// For a class without fields, of which the runtime may have made no object.
  template <class Test>
  Address findVtable(std::size_t lastSlot, std::size_t getter, const Test& isItsValue) const {
    constexpr std::size_t kMostNewerSlots = 16;
    const auto isIt = [&](Address used) { return isItsValue(data_.pointer(used)); };
    std::set<Address> vtables;
    for (const MemoryRange& range : data_.ranges()) {
      const auto first = (raw(range.start) + kPointerSize - 1) / kPointerSize * kPointerSize;
      const std::span words(toPointer<const Address>(Address{first}),
                            (raw(range.end()) - first) / kPointerSize);
      // The offset to the top and the type information, if any, come before the functions.
      for (std::size_t index = 2; index < words.size(); ++index) {
        if (words[index] == Address{} || words[index - 2] != Address{} || isCode(words[index - 1])) continue;
        const Address vtable = toAddress(&words[index]);
        if (hasGetter(vtable, lastSlot, getter, isIt) && !hasSlot(vtable, lastSlot + kMostNewerSlots))
          vtables.insert(vtable);
      }
    }
    return onlyOne(vtables);
  }

 private:
  bool isCode(Address address) const { return !text_.from(address).empty(); }

  bool hasSlot(Address vtable, std::size_t last) const {
    for (std::size_t slot = 0; slot <= last; ++slot) {
      if (!isCode(data_.pointer(vtable + slot * kPointerSize))) return false;
    }
    return true;
  }

  template <class Test>
  bool hasGetter(Address vtable, std::size_t lastSlot, std::size_t getter, const Test& isItsVariable) const {
    return hasSlot(vtable, lastSlot) &&
           std::ranges::any_of(
               addressesUsedBy(all_, data_.pointer(vtable + getter * kPointerSize), Target{}.cpu),
               isItsVariable);
  }

  const void* code_;
  Memory all_;
  Memory text_;
  Memory data_;
};

/// One word that points at the vtable serves as an object. It is never freed, as hooks may still use it.
template <class Interface>
Interface& objectWith(Address vtable) {
  return *reinterpret_cast<Interface*>(new Address(vtable));
}

}  // namespace

RunningEngine findBuiltInEngine(const void* runtimeCode) {
  const RuntimeImage image(runtimeCode);
  const CollectorVariables& variables = image.collectorVariables();
  const Address collector = image.findCollectorObject(variables);

  const Address runtime = image.findVtable(
      slotOf(&ExecutionEngine::logErrorToHost), slotOf(&ExecutionEngine::freeMethodTable), [](Address value) {
        const auto head = peek<MethodTableHead>(value);
        return head.componentSize() == 1 && head.baseSize == kMinObjectSize && !head.isArray();
      });
  // The map of handle tables starts with their buckets. The first of those follows the global store's vtable.
  const Address store = peek(peek(variables.handleTableMap)) - kPointerSize;
  const Address handles =
      image.findVtable(slotOf(&HandleManager::scanRefCounted), slotOf(&HandleManager::globalStore),
                       [&](Address value) { return value == store && image.holds(peek(store)); });
  return {objectWith<ExecutionEngine>(runtime),
          *toPointer<Collector>(collector),
          objectWith<HandleManager>(handles),
          &variables,
          nullptr,
          true};
}

}  // namespace gcdump
