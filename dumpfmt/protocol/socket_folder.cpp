#include "dumpfmt/protocol/socket_folder.hpp"

#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>

#include "dumpfmt/base/ids.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kSocketPrefix = "gcdump-";
constexpr std::string_view kSocketSuffix = ".sock";

/// Going through the open folder keeps the address short.
sockaddr_un addressIn(const Descriptor& folder, const std::string& file) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = "/proc/self/fd/" + std::to_string(folder.get()) + "/" + file;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

Descriptor newSocket(int flags = 0) {
  return Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
}

}  // namespace

SocketFolder::SocketFolder(std::string path)
    : path_(std::move(path)),
      folder_(::open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      openError_(errno) {}

std::vector<SocketName> SocketFolder::sockets() const {
  std::vector<SocketName> names;
  for (const std::string& file : namesIn(path_)) {
    if (!file.starts_with(kSocketPrefix) || !file.ends_with(kSocketSuffix)) continue;
    struct stat status {};
    if (fstatat(folder_.get(), file.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const auto pid = static_cast<std::uint32_t>(leadingNumber(file.substr(kSocketPrefix.size())));
    if (S_ISSOCK(status.st_mode) && pid != 0) names.push_back({file, pid});
  }
  return names;
}

SocketName SocketFolder::newName(std::uint32_t pid, std::uint64_t random) {
  return {std::string(kSocketPrefix) + std::to_string(pid) + "-" + toHex(random) + std::string(kSocketSuffix),
          pid};
}

Descriptor SocketFolder::listen(const SocketName& name) const {
  const std::string attempt = "cannot create a socket in " + path_;
  if (!folder_.isOpen()) throwSystemError(attempt, openError_);
  // It gets its real name once it listens, or a sweep could take it for a dead one.
  const std::string draft = name.file + "~";
  const sockaddr_un address = addressIn(folder_, draft);
  Descriptor listener = newSocket();
  // Without the sticky bit, systemd-tmpfiles would clear it from /tmp after some days: the kernel lists the
  // socket under the address above, so it does not look alive.
  if (!listener.isOpen() || fchmod(listener.get(), S_IRUSR | S_IWUSR | S_ISVTX) != 0 ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throwSystemError(attempt);
  }
  if (::listen(listener.get(), SOMAXCONN) != 0 ||
      renameat(folder_.get(), draft.c_str(), folder_.get(), name.file.c_str()) != 0) {
    const int cause = errno;
    remove({draft});
    throwSystemError(attempt, cause);
  }
  return listener;
}

void SocketFolder::remove(const SocketName& name) const {
  unlinkat(folder_.get(), name.file.c_str(), 0);
}

std::optional<Channel> SocketFolder::connect(const SocketName& name) const {
  const sockaddr_un address = addressIn(folder_, name.file);
  // A stopped process whose backlog is full must not make its clients hang.
  Descriptor connection = newSocket(SOCK_NONBLOCK);
  if (::connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  fcntl(connection.get(), F_SETFL, 0);
  return Channel(std::move(connection));
}

void SocketFolder::sweep() const {
  for (const SocketName& name : sockets()) {
    if (!connect(name) && errno == ECONNREFUSED) remove(name);
  }
}

}  // namespace gcdump
