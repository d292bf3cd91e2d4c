#include "gc/recorder/native/import_hooks.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "dumpfmt/os/procfs.hpp"
#include "gc/interface/engine.hpp"

namespace gcdump {
namespace {

#ifdef __aarch64__
constexpr std::array<std::uint64_t, 2> kImportRelocations = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT};
#else
constexpr std::array<std::uint64_t, 2> kImportRelocations = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#endif
/// Only glibc's is hooked.
constexpr const char* kLibcName = "libc.so.6";

using LibraryHandle = std::unique_ptr<void, int (*)(void*)>;

/// Waits until another thread has finished loading the library, and keeps it from being unloaded.
LibraryHandle holdLoaded(const char* name) {
  return {dlopen(*name != '\0' ? name : nullptr, RTLD_LAZY | RTLD_NOLOAD), dlclose};
}

/// `visit(const dl_phdr_info&)` returns whether to stop, and must not throw.
template <class Visit>
void visitLibraries(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                     void* state) -> int { return (*static_cast<Visit*>(state))(*info); },
                  &visit);
}

class LoadedLibrary {
 public:
  explicit LoadedLibrary(void* handle) : handle_(handle) {
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map_) != 0) return;
    visitLibraries([&](const dl_phdr_info& info) {
      const bool isThis = info.dlpi_name == map_->l_name && info.dlpi_addr == map_->l_addr;
      if (isThis) segments_ = {info.dlpi_phdr, info.dlpi_phnum};
      return isThis;
    });
  }

  bool contains(const void* address, ElfW(Word) flags = 0) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
             reinterpret_cast<std::uintptr_t>(address) - map_->l_addr - segment.p_vaddr < segment.p_memsz;
    });
  }

  Memory memory(std::uint32_t flag) const {
    std::vector<MemoryRange> ranges;
    for (const ElfW(Phdr) & segment : segments_) {
      const Address start{map_->l_addr + segment.p_vaddr};
      if (segment.p_type == PT_LOAD && (segment.p_flags & flag) != 0)
        ranges.push_back({start, {toPointer<const std::byte>(start), segment.p_memsz}});
    }
    return Memory(ranges);
  }

  /// `visit(const char* name, void** slot)` gets each entry of the global offset table that is an import.
  template <class Visit>
  void visitImports(const Visit& visit) const {
    if (segments_.empty()) return;
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    if (symbols == nullptr || names == nullptr) return;
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
      const auto* first = table<ElfW(Rela)>(start);
      for (const auto& entry : std::span(first, first != nullptr ? valueOf(size) / sizeof *first : 0)) {
        if (std::ranges::count(kImportRelocations, ELF64_R_TYPE(entry.r_info)) == 0) continue;
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(entry.r_info)];
        if (symbol.st_shndx == SHN_UNDEF)
          visit(names + symbol.st_name, reinterpret_cast<void**>(map_->l_addr + entry.r_offset));
      }
    }
  }

  void hook(std::span<const ImportHook> hooks) const {
    visitImports([&](const char* name, void** slot) {
      for (const ImportHook& hook : hooks) {
        if (std::strcmp(name, hook.name) == 0) redirect(slot, hook);
      }
    });
  }

 private:
  std::uint64_t valueOf(std::int64_t tag) const {
    for (const ElfW(Dyn)* entry = map_->l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  /// The loader makes the offset an address, unless the section is read-only.
  template <class T>
  const T* table(std::int64_t tag) const {
    const std::uint64_t value = valueOf(tag);
    const auto* address = reinterpret_cast<const T*>(value < map_->l_addr ? map_->l_addr + value : value);
    return value != 0 && contains(address) ? address : nullptr;
  }

  bool isWriteProtected(std::uintptr_t page) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      const std::uintptr_t start = map_->l_addr + segment.p_vaddr;
      return segment.p_type == PT_GNU_RELRO && pageOf(start) <= page &&
             page < pageOf(start + segment.p_memsz);
    });
  }

  static std::uintptr_t pageOf(std::uintptr_t address) { return address - address % getpagesize(); }

  void redirect(void** slot, const ImportHook& hook) const {
    if (!contains(slot, PF_W) || contains(slot, PF_X) || (hook.onlyIn != nullptr && !contains(hook.onlyIn)))
      return;
    // Until its first call, an entry leads back into the library, which may look to its own dependencies
    // first.
    void* present = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if ((contains(present) ? dlsym(handle_, hook.name) : present) != hook.original) return;
    const std::uintptr_t page = pageOf(reinterpret_cast<std::uintptr_t>(slot));
    const auto protect = [&](int access) {
      return !isWriteProtected(page) || mprotect(reinterpret_cast<void*>(page), getpagesize(), access) == 0;
    };
    if (!protect(PROT_READ | PROT_WRITE)) return;
    __atomic_store_n(slot, hook.replacement, __ATOMIC_RELEASE);
    protect(PROT_READ);
  }

  void* handle_;
  link_map* map_ = nullptr;
  std::span<const ElfW(Phdr)> segments_;
};

/// `visit(const LoadedLibrary&)` gets all but this library, the C library and the loader.
template <class Visit>
void visitOtherLibraries(const Visit& visit) {
  std::vector<std::string> names;
  visitLibraries([&](const dl_phdr_info& info) {
    try {
      // The program comes first. musl gives it a name, under which it cannot be opened.
      names.emplace_back(names.empty() ? "" : info.dlpi_name);
    } catch (const std::bad_alloc&) {
      return true;
    }
    return false;
  });
  for (const std::string& name : names) {
    if (fileNameOf(name).starts_with("ld-") || name.ends_with(kLibcName)) continue;
    const LibraryHandle handle = holdLoaded(name.c_str());
    if (!handle) continue;
    const LoadedLibrary library(handle.get());
    if (!library.contains(&kImportRelocations)) visit(library);
  }
  // No failure of ours is to be taken for the program's.
  dlerror();
}

}  // namespace

bool areOfLibc(std::span<const ImportHook> hooks) {
  const LibraryHandle libc = holdLoaded(kLibcName);
  return libc && std::ranges::all_of(hooks, [&](const ImportHook& hook) {
           return dlsym(libc.get(), hook.name) == hook.original &&
                  dlsym(RTLD_DEFAULT, hook.name) == hook.original;
         });
}

unsigned long long countOfLoads() {
  unsigned long long count = 0;
  visitLibraries([&](const dl_phdr_info& info) {
    count = info.dlpi_adds;
    return true;
  });
  return count;
}

Memory memoryOfLibraryAt(const void* address, std::uint32_t flag) {
  Memory memory;
  visitOtherLibraries([&](const LoadedLibrary& library) {
    if (library.contains(address)) memory = library.memory(flag);
  });
  return memory;
}

bool mayForkHandlerStartThread(const void* except) {
  bool isFound = false;
  visitOtherLibraries([&](const LoadedLibrary& library) {
    bool handlesForks = false;
    bool startsThreads = false;
    library.visitImports([&](std::string_view name, void**) {
      handlesForks |= name.ends_with("_atfork");
      startsThreads |= name == "pthread_create";
    });
    isFound |= handlesForks && startsThreads && !library.contains(except);
  });
  return isFound;
}

void hookImports(std::span<const ImportHook> hooks) {
  visitOtherLibraries([&](const LoadedLibrary& library) { library.hook(hooks); });
}

}  // namespace gcdump
