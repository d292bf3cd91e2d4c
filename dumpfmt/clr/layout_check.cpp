#include "dumpfmt/clr/layout_check.hpp"

#include <algorithm>

#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/clr/contract_threads.hpp"
#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

void requireFit(bool fits, const std::string& subject) {
  if (!fits) throw Error(subject + " are not where they should be");
}

/// Threads and modules may be caught half made, so most of them must pass.
template <class Items, class Test>
bool mostPass(const Items& items, const Test& test) {
  return std::ranges::count_if(items, test) * 2 > std::ssize(items);
}

class OffsetCheck {
 public:
  OffsetCheck(const Memory& memory, const ContractDescriptor& descriptor)
      : memory_(memory), descriptor_(descriptor), runtime_(openContractRuntime(memory, descriptor)) {}

  void checkModules() const {
    const std::vector<RuntimeModule> modules = runtime_->modules();
    const Address object = variable("ObjectMethodTable");
    const Address coreLib = runtime_->type(object).value_or(RuntimeType{}).module;
    const auto listed = std::ranges::find(modules, coreLib, &RuntimeModule::address);
    requireFit(listed != modules.end() && listed->image != Address{} && !listed->isCollectible,
               "its assemblies");
    // The tables of a module start with a pointer back to it.
    const auto fits = [&](const RuntimeModule& module) {
      const auto field = [&](const char* name) { return member(module.address, "Module", name); };
      return memory_.pointer(field("AvailableTypeParams")) == module.address &&
             (field("ReadyToRunInfo") == Address{} ||
              memory_.pointer(field("ReadyToRunInfo")) == module.address) &&
             module.isCollectible ==
                 (field("LoaderAllocator") != member(coreLib, "Module", "LoaderAllocator"));
    };
    requireFit(fits(*listed) && mostPass(modules, fits), "the parts of its modules");
    requireFit(std::ranges::count(runtime_->typesOf(coreLib), object) == 1, "its types");
  }

  /// String has a length, a first character, and the static Empty, which is set at the start.
  void checkFields() const {
    const Address string = variable("StringMethodTable");
    const std::vector<RuntimeField> fields = runtime_->fieldsOf(string);
    requireFit(std::ranges::count(fields, RuntimeField::Storage::Instance, &RuntimeField::storage) == 2,
               "its fields");
    const auto holdsString = [&](const RuntimeField& field) {
      const Address value = memory_.pointer(runtime_->staticBase(string) + field.offset);
      return field.storage == RuntimeField::Storage::Static &&
             (raw(memory_.pointer(value)) & ~std::uint64_t{7}) == raw(string);
    };
    requireFit(std::ranges::any_of(fields, holdsString), "its statics");
  }

  void checkThreads(const CollectorVariables& collector) const {
    constexpr std::uint64_t kMaxStackSize = std::uint64_t{1} << 40;
    const CollectorVariables::Bookkeeping heap = collector.readBookkeeping(memory_);
    const auto fits = [&](const StoppedThread& thread) {
      const auto [pointer, limit] = thread.context;
      return thread.identity.thread.osId != 0 && raw(thread.stackBase) % kPointerSize == 0 &&
             thread.stackBase - thread.stackLimit - 1 < kMaxStackSize &&
             (pointer == Address{} ||
              (heap.lowest <= pointer && pointer <= limit && limit <= heap.highest)) &&
             hasSoundStatics(thread.identity.address);
    };
    const std::vector<StoppedThread> threads = readStoppedThreads(memory_, descriptor_);
    const auto isFinalizer = [](const StoppedThread& thread) { return thread.identity.thread.isFinalizer; };
    requireFit(std::ranges::any_of(threads, isFinalizer) && mostPass(threads, fits), "its threads");
  }

 private:
  Address variable(const char* name) const { return memory_.pointer(Address{descriptor_.global(name)}); }
  Address member(Address record, const char* type, const char* field) const {
    return memory_.pointer(record + descriptor_.offset(type, field));
  }

  bool hasSoundStatics(Address thread) const {
    constexpr std::uint64_t kMaxModules = 1 << 24;
    if (!descriptor_.isNet8()) {
      const auto words = memory_.read<std::array<Address, 6>>(member(thread, "Thread", "ThreadLocalDataPtr"));
      return std::ranges::count(words, thread) == 1;
    }
    const auto [table, length] =
        memory_.read<std::array<std::uint64_t, 2>>(thread + descriptor_.offset("Thread", "ThreadLocalBlock"));
    return length < kMaxModules &&
           (table == 0 ? length == 0 : length != 0 && !memory_.from(Address{table}).empty());
  }

  const Memory& memory_;
  const ContractDescriptor& descriptor_;
  const std::unique_ptr<Runtime> runtime_;
};

}  // namespace

bool isFreeMethodTable(const Memory& memory, Address address) {
  const auto head = memory.read<MethodTableHead>(address);
  return head.componentSize() == 1 && head.baseSize == kMinObjectSize &&
         classOf(memory, address) == Address{};
}

void checkVariables(const Memory& memory, const ContractDescriptor& descriptor) {
  const auto variable = [&](const char* name) { return memory.pointer(Address{descriptor.global(name)}); };
  requireFit(isFreeMethodTable(memory, variable("FreeObjectMethodTable")) &&
                 classOf(memory, variable("ObjectMethodTable")) != Address{} &&
                 memory.read<MethodTableHead>(variable("StringMethodTable")).isString(),
             "its variables");
}

void checkOffsets(const Memory& memory, const ContractDescriptor& descriptor,
                  const CollectorVariables& collector) {
  checkVariables(memory, descriptor);
  const OffsetCheck check(memory, descriptor);
  check.checkModules();
  check.checkFields();
  check.checkThreads(collector);
}

}  // namespace gcdump
