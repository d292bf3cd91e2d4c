#include "dumpfmt/sources/live/private_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <random>

#include "dumpfmt/os/memory_budget.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/sources/socket_io.hpp"

namespace gcdump {
namespace {

constexpr int kOpenFolder = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

/// A file in memory counts against its writer's limit, which we know only if it is ours too.
std::uint64_t roomInMemory(const DotnetProcess& process) {
  const bool sharesLimit =
      readKernelFile(fmt::format("/proc/{}/cgroup", process.pid)) == readKernelFile("/proc/self/cgroup");
  return sharesLimit ? MemoryBudget().room() : 0;
}

std::uint64_t roomIn(const DotnetProcess& process, const std::string& folder) {
  const std::string path = process.root() + folder;
  struct statfs disk {};
  if (statfs(path.c_str(), &disk) != 0 || access(path.c_str(), W_OK) != 0) return 0;
  const std::uint64_t room = disk.f_bavail * disk.f_bsize;
  return disk.f_type == TMPFS_MAGIC ? std::min(room, roomInMemory(process)) : room;
}

/// The process decides where its paths lead, so root creates files there with no more rights than it has.
class ActingAs {
 public:
  ActingAs(uid_t user, gid_t group) : group_(setfsgid(group)), user_(setfsuid(user)) {}
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() {
    setfsuid(user_);
    setfsgid(group_);
  }

 private:
  gid_t group_;
  uid_t user_;
};

/// The folder's owner may be another user, so no link is followed.
void removeFolder(int parent, const std::string& name, const std::string& fileName) {
  const Descriptor folder(openat(parent, name.c_str(), kOpenFolder | O_NOFOLLOW));
  // The runtime may create the core between the two steps, but only once.
  for (int attempt = 0; attempt < 2; ++attempt) {
    unlinkat(folder.get(), fileName.c_str(), 0);
    if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return;
  }
}

/// Says when it is out of reach of the signals that end its parent, then waits for the socket to close.
void keepWatch(int socket, int parent, const std::string& name, const std::string& fileName) {
  setsid();
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) static_cast<void>(std::signal(number, SIG_IGN));
  std::array<std::byte, 1> token{};
  if (sendAll(socket, token)) receiveAll(socket, token);
  removeFolder(parent, name, fileName);
}

}  // namespace

std::string chooseFolderWithRoom(const DotnetProcess& process, std::uint64_t bytes) {
  constexpr std::uint64_t kMegabyte = 1'000'000;
  for (const std::string& folder : {process.temporaryFolder, std::string("/var/tmp")}) {
    if (roomIn(process, folder) >= bytes) return folder;
  }
  throw Error(
      fmt::format("a core of process {} needs about {} MB, and there are {} MB in its {} and no more than "
                  "{} MB in /var/tmp. Make room, or start it with TMPDIR on a larger disk",
                  process.pid, bytes / kMegabyte, roomIn(process, process.temporaryFolder) / kMegabyte,
                  process.temporaryFolder, roomIn(process, "/var/tmp") / kMegabyte));
}

PrivateFolder::PrivateFolder(const DotnetProcess& process, const std::string& parent, std::string fileName)
    : parentPath_(parent),
      name_(fmt::format("gcdump-core-{:08x}{:08x}", std::random_device()(), std::random_device()())),
      fileName_(std::move(fileName)),
      user_(process.user),
      group_(process.group),
      parent_(open((process.root() + parent).c_str(), kOpenFolder)) {
  const std::string attempt = "cannot create a private folder in " + parent;
  if (!parent_.isOpen()) throwSystemError(attempt);
  janitor_.emplace([this](int socket) { keepWatch(socket, parent_.get(), name_, fileName_); }, parent_.get());
  std::array<std::byte, 1> token{};
  if (!receiveAll(janitor_->socket(), token)) throw Error(attempt + ": its helper process did not start");

  const ActingAs owner(user_, group_);
  if (mkdirat(parent_.get(), name_.c_str(), S_IRWXU) != 0) throwSystemError(attempt);
  folder_ = Descriptor(openat(parent_.get(), name_.c_str(), kOpenFolder | O_NOFOLLOW));
  if (!folder_.isOpen()) throwSystemError(attempt);
}

std::string PrivateFolder::filePath() const {
  return fmt::format("{}/{}/{}", parentPath_, name_, fileName_);
}

void PrivateFolder::write(Bytes bytes) const {
  const ActingAs owner(user_, group_);
  const Descriptor file(
      openat(folder_.get(), fileName_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR));
  if (!file.isOpen()) throwSystemError("cannot create " + filePath());
  writeAll(file.get(), bytes);
}

std::shared_ptr<const MappedFile> PrivateFolder::takeCore() const {
  const Descriptor core(
      openat(folder_.get(), fileName_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!core.isOpen()) throwSystemError("cannot open " + filePath());
  unlinkat(folder_.get(), fileName_.c_str(), 0);
  return std::make_shared<const MappedFile>(core.get(), filePath());
}

}  // namespace gcdump
