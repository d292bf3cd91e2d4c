// Debian has musl, but no C++ library for it. This gives its glibc build of libstdc++ and libgcc the few
// functions that they need and musl lacks, so that .NET's musl build runs.
#define _GNU_SOURCE
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

// The start of glibc's `struct dl_find_object`.
struct FoundObject {
  uint64_t flags;
  void* start;
  void* end;
  void* linkMap;
  void* frameHeader;
};

struct Search {
  uintptr_t address;
  struct FoundObject* found;
};

static int searchLibrary(struct dl_phdr_info* library, size_t size, void* data) {
  struct Search* search = data;
  int holdsAddress = 0;
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const ElfW(Phdr)* header = &library->dlpi_phdr[index];
    const uintptr_t start = library->dlpi_addr + header->p_vaddr;
    if (header->p_type == PT_LOAD && search->address - start < header->p_memsz) holdsAddress = 1;
    if (header->p_type == PT_GNU_EH_FRAME) search->found->frameHeader = (void*)start;
  }
  return holdsAddress;
}

int _dl_find_object(void* address, struct FoundObject* found) {
  struct Search search = {(uintptr_t)address, found};
  return dl_iterate_phdr(searchLibrary, &search) ? 0 : -1;
}

// The runtime learns from the destructor of a thread-local variable that a thread has ended. Without that,
// it goes on reading the thread's storage after musl has unmapped it.
struct Destructor {
  void (*run)(void*);
  void* object;
  struct Destructor* earlier;
};

static pthread_key_t destructorsOfThread;

static void runDestructors(void* latest) {
  for (struct Destructor *next = latest, *done; next != NULL; free(done)) {
    next->run(next->object);
    done = next;
    next = next->earlier;
  }
}

__attribute__((constructor)) static void createKey(void) {
  pthread_key_create(&destructorsOfThread, runDestructors);
}

int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* library) {
  struct Destructor* added = malloc(sizeof *added);
  if (added == NULL) return -1;
  *added = (struct Destructor){destructor, object, pthread_getspecific(destructorsOfThread)};
  return pthread_setspecific(destructorsOfThread, added);
}

size_t __strftime_l(char* text, size_t size, const char* format, const struct tm* time, locale_t locale) {
  return strftime_l(text, size, format, time, locale);
}

uint32_t arc4random(void) {
  uint32_t number = 0;
  getrandom(&number, sizeof number, 0);
  return number;
}

char __libc_single_threaded;
uint32_t __cpu_model[4];

int __cpu_indicator_init(void) {
  return 0;
}
