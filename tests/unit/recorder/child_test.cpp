#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "gc/system/child_setup.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

/// The status of a child that reads a page which it has unmapped.
int statusOfReading(bool isListed) {
  const pid_t child = fork();
  if (child == 0) {
    forbidCoreFile();
    const std::size_t size = getpagesize();
    auto* page = static_cast<std::byte*>(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    page[8] = std::byte{1};
    const Memory memory({{Address{reinterpret_cast<std::uintptr_t>(page)}, {page, isListed ? size : 1}}});
    readZerosWhereUnmapped(memory);
    munmap(page, size);
    _exit(static_cast<int>(*static_cast<volatile std::byte*>(page + 8)));
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("a child reads zeros where listed memory has gone, and still dies of any other fault") {
  CHECK(statusOfReading(true) == 0);
  const int status = statusOfReading(false);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
}

}  // namespace
}  // namespace gcdump
