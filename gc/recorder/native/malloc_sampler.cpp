#include "gc/recorder/native/malloc_sampler.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/model/target.hpp"
#include "gc/interface/engine.hpp"
#include "gc/recorder/native/byte_countdown.hpp"
#include "gc/recorder/native/call_cache.hpp"
#include "gc/recorder/native/import_hooks.hpp"
#include "gc/recorder/native/native_caller.hpp"
#include "gc/system/host.hpp"

namespace gcdump {
namespace {

/// Zero from the start, and whole pages, so that they can be given back while other threads use them.
struct alignas(4096) SamplerPages {
  SampleTable table;
  CallCache calls;
};

struct SamplerSetup {
  NativeCaller caller;
  std::function<Moment()> now;
  std::vector<ImportHook> hooks;
};

enum class Sampling : std::uint8_t { Off, On, GivenUp };

// None has a destructor, since hooks run until the very end.
constinit SamplerPages pages;
constinit ByteCountdown countdown;
constinit std::atomic<const SamplerSetup*> setup = nullptr;
constinit std::atomic<Sampling> sampling = Sampling::Off;
constinit std::atomic_flag isAdding;
constinit std::atomic_flag isHooking;
constinit std::atomic<unsigned long long> loadsHooked = 0;

/// The thread that has the flag may be the one that a signal has interrupted, or one that a fork has left
/// behind. So nobody waits long for it.
bool takeBriefly(std::atomic_flag& flag) {
  constexpr int kTries = 64;
  for (int tried = 0; tried < kTries; ++tried) {
    if (!flag.test(std::memory_order_relaxed) && !flag.test_and_set(std::memory_order_acquire)) return true;
    relaxWhileSpinning();
  }
  return false;
}

[[gnu::noinline]] void* sampled(void* memory, std::uint64_t size) noexcept {
  const std::uint64_t weight = countdown.weightOf(size);
  if (weight == 0 || memory == nullptr || sampling != Sampling::On) return memory;
  const int savedError = errno;
  NativeAllocation sample{size, weight, setup.load()->now()};
  sample.depth = setup.load()->caller.capture(sample.stack);
  if (takeBriefly(isAdding)) {
    try {
      pages.calls.fillCalls(sample);
      pages.table.add(toAddress(memory), sample);
    } catch (const std::bad_alloc&) {
      // A sample is lost, and the program goes on.
    }
    isAdding.clear(std::memory_order_release);
  }
  errno = savedError;
  return memory;
}

void* onMalloc(std::size_t size) noexcept {
  return countdown.passes(size) ? std::malloc(size) : sampled(std::malloc(size), size);
}

// A product that overflows makes the allocation fail, and is not sampled.
void* onCalloc(std::size_t count, std::size_t size) noexcept {
  return countdown.passes(count * size) ? std::calloc(count, size)
                                        : sampled(std::calloc(count, size), count * size);
}

// The old address is forgotten first, since another thread may be given it at once.
void* onRealloc(void* old, std::size_t size) noexcept {
  pages.table.forget(toAddress(old));
  return countdown.passes(size) ? std::realloc(old, size) : sampled(std::realloc(old, size), size);
}

void* onReallocArray(void* old, std::size_t count, std::size_t size) noexcept {
  pages.table.forget(toAddress(old));
  void* memory = reallocarray(old, count, size);
  return countdown.passes(count * size) ? memory : sampled(memory, count * size);
}

template <void* (*kAllocate)(std::size_t, std::size_t)>
void* onAligned(std::size_t alignment, std::size_t size) noexcept {
  void* memory = kAllocate(alignment, size);
  return countdown.passes(size) ? memory : sampled(memory, size);
}

int onPosixMemalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  const int failure = posix_memalign(memory, alignment, size);
  if (failure == 0 && !countdown.passes(size)) sampled(*memory, size);
  return failure;
}

void onFree(void* memory) noexcept {
  pages.table.forget(toAddress(memory));
  std::free(memory);
}

void hookNewLibraries() noexcept {
  // A thread that finds another at work leaves its library to that one, which looks again when it is done.
  while (sampling == Sampling::On && countOfLoads() != loadsHooked && !isHooking.test_and_set()) {
    loadsHooked = countOfLoads();
    try {
      hookImports(setup.load()->hooks);
    } catch (const std::bad_alloc&) {
      // Some libraries stay as they are until the next one is loaded.
    }
    isHooking.clear();
  }
}

/// The runtime looks up each native function before its first call. Hooking dlopen instead would change the
/// folders that it searches, which are its caller's.
void* onDlsym(void* library, const char* name) noexcept {
  hookNewLibraries();
  return dlsym(library, name);
}

template <class Function, class Replacement>
ImportHook hookOf(const char* name, Function* original, Replacement* replacement,
                  const void* onlyIn = nullptr) {
  return {name, reinterpret_cast<void*>(original), reinterpret_cast<void*>(replacement), onlyIn};
}

}  // namespace

void MallocSampler::start(gcapi::ExecutionEngine& runtime, Address contractDescriptor,
                          std::function<Moment()> now) {
  std::vector hooks{hookOf("free", free, onFree),
                    hookOf("malloc", malloc, onMalloc),
                    hookOf("calloc", calloc, onCalloc),
                    hookOf("realloc", realloc, onRealloc),
                    hookOf("reallocarray", reallocarray, onReallocArray),
                    hookOf("aligned_alloc", aligned_alloc, onAligned<aligned_alloc>),
                    hookOf("memalign", memalign, onAligned<memalign>),
                    hookOf("posix_memalign", posix_memalign, onPosixMemalign),
                    hookOf("dlsym", dlsym, onDlsym, toPointer(contractDescriptor))};
  if (Target{}.libc != Libc::Glibc) return;
  if (sampling != Sampling::Off || contractDescriptor == Address{} || !areOfLibc(hooks)) return;
  try {
    const ContractDescriptor descriptor(memoryOfLibraryAt(toPointer(contractDescriptor), PF_R),
                                        contractDescriptor);
    setup = new SamplerSetup{{runtime, descriptor}, std::move(now), std::move(hooks)};
  } catch (const Error&) {
    return;
  }
  // A huge page would make all of the table resident.
  madvise(&pages, sizeof pages, MADV_NOHUGEPAGE);
  loadsHooked = 0;
  sampling = Sampling::On;
  hookNewLibraries();
}

void MallocSampler::stop() {
  if (sampling.exchange(Sampling::Off) == Sampling::Off) return;
  std::vector<ImportHook> undoing = setup.load()->hooks;
  for (ImportHook& hook : undoing) std::swap(hook.original, hook.replacement);
  while (isHooking.test_and_set()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const std::shared_ptr<void> turn(nullptr, [](void*) { isHooking.clear(); });
  hookImports(undoing);
  madvise(&pages, sizeof pages, MADV_DONTNEED);
}

const SampleTable* MallocSampler::samples() {
  return sampling == Sampling::On ? &pages.table : nullptr;
}

std::uint64_t MallocSampler::heldBytes() {
  return sampling == Sampling::On ? pages.table.heldBytes() : 0;
}

void MallocSampler::giveUp() {
  if (Sampling was = Sampling::On; sampling.compare_exchange_strong(was, Sampling::GivenUp))
    madvise(&pages, sizeof pages, MADV_DONTNEED);
}

bool MallocSampler::hasGivenUp() {
  return sampling == Sampling::GivenUp;
}

}  // namespace gcdump
