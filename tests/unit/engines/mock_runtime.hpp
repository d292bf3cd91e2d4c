// A runtime of one thread, without .NET: types, roots, a write barrier and sync blocks.
#pragma once

#include <deque>
#include <map>

#include "gc/engines/common/engine.hpp"

namespace gcdump::engines {

/// A MethodTable with its map of references below it.
class MockType {
 public:
  /// An object with that many references and then one word of data.
  static MockType withFields(std::size_t references, std::uint32_t flags = 0);
  static MockType arrayOfBytes();
  static MockType arrayOfReferences();
  /// Each element is a word of data, two references, a word of data and a reference.
  static MockType arrayOfStructs();

  const Type* type() const { return reinterpret_cast<const Type*>(&words_.back()); }

 private:
  MockType(std::vector<std::int64_t> mapFromTheTop, Type type);

  std::vector<std::int64_t> words_;
};

class MockRuntime final : public gcapi::ExecutionEngine {
 public:
  using Object = gcapi::Object;
  struct Root {
    Ref target = nullptr;
    std::uint32_t flags = 0;
  };
  struct Move {
    Ref first;
    Ref end;
    std::ptrdiff_t shift;
  };

  gcapi::Collector* collector = nullptr;
  gcapi::AllocationContext context;
  std::deque<Root> roots;
  std::vector<Ref> syncBlocks;
  Ref loader = nullptr;         ///< Of all collectible types. A test keeps it current.
  std::vector<Move> survivors;  ///< As the last blocking collection reported them.
  gcapi::BarrierParameters barrier;
  std::map<std::string, std::int64_t> settings;

  /// A store through the write barrier.
  void store(Ref* slot, Ref value) const;

  void scanRoots(gcapi::RootVisitor visit, int, int, gcapi::ScanContext* scan) override;
  void scanSyncBlocks(gcapi::WeakSlotVisitor visit, std::uintptr_t first, std::uintptr_t second) override;
  void visitAllocationContexts(gcapi::ContextVisitor visit, void* state) override { visit(&context, state); }
  Object* loaderAllocatorOf(Object*) override { return toObject(loader); }
  void reportSurvivors(void* heap, bool) override;
  void updateWriteBarrier(gcapi::BarrierParameters* parameters) override;
  gcapi::MethodTable* freeMethodTable() override;
  bool booleanSetting(const char* name, const char*, bool* value) override { return read(name, value); }
  bool integerSetting(const char* name, const char*, std::int64_t* value) override {
    return read(name, value);
  }
  std::uint32_t processorCount() override { return 4; }

  void suspend(gcapi::SuspendReason) override {}
  void restart(bool) override {}
  void collectionStarted(int, int) override {}
  void beforeRootScan(int, bool, bool) override {}
  void afterRootScan(int, int, gcapi::ScanContext*) override {}
  void collectionDone(int) override {}
  bool isRefCountedHandleStrong(Object*) override { return false; }
  void syncBlocksDemoted(int) override {}
  void syncBlocksPromoted(int) override {}
  std::uint32_t syncBlockCount() override { return syncBlocks.size(); }
  bool isCooperative() override { return false; }
  bool enterPreemptiveMode() override { return false; }
  void enterCooperativeMode() override {}
  gcapi::Thread* currentThread() override { return nullptr; }
  gcapi::AllocationContext* currentAllocationContext() override { return &context; }
  bool createThread(void (*)(void*), void*, bool, const char*) override { return false; }
  void reportCollectionStart(int, bool) override {}
  void reportGenerationBounds() override {}
  void reportCollectionEnd(std::size_t, int, int, bool) override {}
  void reportReadyFinalizers(void*) override {}
  void reportLargeSurvivors(void*, int) override {}
  void reportBackgroundSurvivors(void*) override {}
  void wakeFinalizer(bool) override {}
  void failFatally(unsigned) override { std::abort(); }
  bool finalizeEagerly(Object*) override { return false; }
  bool textSetting(const char*, const char*, const char**) override { return false; }
  void freeTextSetting(const char*) override {}
  bool isCollectingThread() override { return true; }
  bool isThreadOfCollector() override { return false; }
  void scanAsyncPinned(Object*, gcapi::ScanContext*, gcapi::RootVisitor) override {}
  void walkAsyncPinned(Object*, void*, void (*)(Object*, Object*, void*)) override {}
  gcapi::EventSink* eventSink() override { return nullptr; }
  std::uint32_t sizedRefHandleCount() override { return 0; }
  bool wantsSurvivorAnalysis(int) override { return false; }
  void survivorAnalysisDone(std::size_t, int, std::uint64_t, void (*)()) override {}
  void verifySyncTable() override {}
  void updateEventStatus(int, int, int, int) override {}
  void logStressMessage(unsigned, unsigned, const void*) override {}
  void reportNewRegion(int, std::byte*, std::byte*, std::byte*) override {}
  void logErrorToHost(const char*) override {}

 private:
  template <class T>
  bool read(const char* name, T* value) const {
    const auto found = settings.find(name);
    if (found != settings.end()) *value = static_cast<T>(found->second);
    return found != settings.end();
  }

  MockType freeType_ = MockType::arrayOfBytes();
};

}  // namespace gcdump::engines
