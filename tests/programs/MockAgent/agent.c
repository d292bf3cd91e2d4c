// A profiler as an APM agent has one. It takes the main place, and prints a line when each collection ends.
#include <stdint.h>
#include <stdio.h>

enum { kSlots = 128, kCreateInstance = 3, kInitialize = 3, kCollectionFinished = 75, kSetEventMask = 16 };
enum { kMonitorCollections = 0x80 };

static void* factorySlots[kSlots];
static void* profilerSlots[kSlots];
static void** factory = factorySlots;
static void** profiler = profilerSlots;

static int succeed(void) {
  return 0;
}

static int query(void* self, const void* id, void** result) {
  *result = self;
  return 0;
}

static int create(void* self, void* outer, const void* id, void** result) {
  *result = &profiler;
  return 0;
}

static int initialize(void* self, void*** runtime) {
  return ((int (*)(void*, uint32_t))(*runtime)[kSetEventMask])(runtime, kMonitorCollections);
}

static int collectionFinished(void) {
  fputs("collected\n", stderr);
  return 0;
}

int DllGetClassObject(const void* class, const void* id, void** result) {
  for (int slot = 0; slot < kSlots; slot++) factorySlots[slot] = profilerSlots[slot] = succeed;
  factorySlots[0] = profilerSlots[0] = query;
  factorySlots[kCreateInstance] = create;
  profilerSlots[kInitialize] = initialize;
  profilerSlots[kCollectionFinished] = collectionFinished;
  *result = &factory;
  return 0;
}
