// Calls malloc and its kin where that is hardest on a hook. Each function returns the number of its failures.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Every allocation of this size is sampled.
enum { kSize = 70000 };

static int churn(void) {
  errno = EDOM;
  void* memory = malloc(kSize);
  const int failed = memory == NULL || errno != EDOM;
  free(memory);
  return failed;
}

// Each function's chunks have a size of their own.
int lose(int count) {
  int failures = 0;
  for (int index = 0; index < count; ++index) {
    void* aligned = NULL;
    failures += !malloc(kSize) + !calloc(kSize + 100, 1) + !realloc(malloc(kSize), kSize + 200);
    failures += !reallocarray(malloc(kSize), kSize + 300, 1) + !aligned_alloc(16, kSize + 400);
    failures += !memalign(4096, kSize + 500) + (posix_memalign(&aligned, 64, kSize + 600) != 0);
  }
  return failures;
}

static void* churnForEver(void* unused) {
  for (;;) churn();
  return unused;
}

int keepBusy(int threads) {
  pthread_t thread;
  for (; threads > 0 && pthread_create(&thread, NULL, churnForEver, NULL) == 0; --threads)
    pthread_detach(thread);
  return threads;
}

int inForks(int count) {
  int failures = 0;
  for (int index = 0; index < count; ++index) {
    int status = 1;
    const pid_t child = fork();
    if (child == 0) _exit(churn() + lose(1));
    // The runtime may reap the child first.
    failures += child < 0 || (waitpid(child, &status, 0) == child && status != 0);
  }
  return failures;
}

static volatile sig_atomic_t handled;

static void onSignal(int number) {
  (void)number;
  handled += !churn();
}

// The handler runs on the stack that the runtime has set aside for signals.
int inSignals(int count) {
  const struct sigaction action = {.sa_handler = onSignal, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR2, &action, NULL);
  for (int index = 0; index < count; ++index) raise(SIGUSR2);
  return count - handled;
}

static pthread_key_t key;

// Asks to be called again, so that it also runs after every other destructor of its thread.
static void onThreadExit(void* value) {
  churn();
  pthread_setspecific(key, value);
}

// For threads that end after the call.
int atThreadExit(int isFirst) {
  return (isFirst && pthread_key_create(&key, onThreadExit) != 0) || pthread_setspecific(key, &key) != 0;
}

__attribute__((destructor)) static void atExit(void) {
  if (churn()) abort();
}
