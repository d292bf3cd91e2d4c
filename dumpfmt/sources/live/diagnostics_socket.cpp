#include "dumpfmt/sources/live/diagnostics_socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/sources/socket_io.hpp"

namespace gcdump {
namespace {

struct IpcHeader {
  static constexpr std::uint8_t kDumpCommands = 1, kCoreWithErrorText = 3;

  std::array<char, 14> magic = {"DOTNET_IPC_V1"};
  std::uint16_t size = 0;  ///< With this header.
  std::uint8_t commandSet = kDumpCommands;
  std::uint8_t command = kCoreWithErrorText;
  std::uint16_t reserved = 0;
};

template <class T>
std::string bytesOf(const T& value) {
  return std::string(asText(std::as_bytes(std::span(&value, 1))));
}

std::string coreRequest(const DotnetProcess& process, const std::string& path) {
  constexpr std::uint32_t kWithHeap = 2;
  constexpr std::uint32_t kFull = 4;
  constexpr std::uint32_t kNoFlags = 0;
  // The runtime reads the name as a template, in which % starts a placeholder.
  std::u16string name;
  for (const char16_t character : std::filesystem::path(path).u16string())
    name.append(character == u'%' ? 2 : 1, character);
  name.push_back(u'\0');
  const std::string payload = bytesOf(static_cast<std::uint32_t>(name.size())) +
                              std::string(asText(std::as_bytes(std::span(name)))) +
                              bytesOf(process.isSingleFile() ? kFull : kWithHeap) + bytesOf(kNoFlags);
  return bytesOf(IpcHeader{.size = static_cast<std::uint16_t>(sizeof(IpcHeader) + payload.size())}) + payload;
}

Descriptor connectTo(const DotnetProcess& process, std::chrono::seconds timeout) {
  const std::string attempt =
      fmt::format("cannot connect to the diagnostics socket of process {}", process.pid);
  // By way of a descriptor, since the path through the process's root may be too long for a socket address.
  const Descriptor file(
      open((process.root() + process.diagnosticsSocket).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!file.isOpen()) throwSystemError(attempt);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof(address.sun_path) - 1, "/proc/self/fd/{}", file.get());

  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval limit{.tv_sec = timeout.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &limit, sizeof(limit));
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    throwSystemError(attempt);

  ucred peer{};
  socklen_t size = sizeof(peer);
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (static_cast<std::uint32_t>(peer.pid) != process.pid)
    throw Error(attempt + ": another process listens there");
  return connection;
}

/// A status, and after a failure perhaps the length and the text of what createdump printed.
void checkAnswer(Bytes answer, const DotnetProcess& process) {
  const auto status = Cursor(answer, "the runtime's answer").read<std::uint32_t>();
  if (status == 0) return;
  std::string text = Memory({{Address{}, answer}}).utf16(Address{2 * sizeof(std::uint32_t)});
  std::ranges::replace(text, '\n', ' ');
  throw CoreRefused(
      fmt::format("the runtime of process {} wrote no core (error {:#x}). {}", process.pid, status,
                  text.empty() ? "Its createdump program must be present and allowed to trace it" : text));
}

}  // namespace

void requestCore(const DotnetProcess& process, const std::string& path, std::chrono::seconds timeout) {
  const Descriptor connection = connectTo(process, timeout);
  IpcHeader header;
  std::vector<std::byte> answer;
  bool isAnswered = sendAll(connection.get(), asBytes(coreRequest(process, path))) &&
                    receiveAll(connection.get(), std::as_writable_bytes(std::span(&header, 1)));
  if (isAnswered) {
    answer.resize(std::max<std::size_t>(header.size, sizeof(header)) - sizeof(header));
    isAnswered = receiveAll(connection.get(), answer);
  }
  if (isAnswered) return checkAnswer(answer, process);
  if (errno == EAGAIN)
    throw Error(
        fmt::format("process {} wrote no core within {} s; -t allows more", process.pid, timeout.count()));
  throw Error(fmt::format("process {} ended before it had written a core", process.pid));
}

}  // namespace gcdump
