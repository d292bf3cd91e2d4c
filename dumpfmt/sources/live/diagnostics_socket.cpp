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
  std::array<char, 14> magic = {"DOTNET_IPC_V1"};
  std::uint16_t size = 0;  ///< With this header.
  std::uint8_t commandSet = 0;
  std::uint8_t command = 0;
  std::uint16_t reserved = 0;
};
constexpr IpcHeader kCoreWithErrorText{.commandSet = 1, .command = 3};
constexpr IpcHeader kAttachProfiler{.commandSet = 3, .command = 1};

template <class T>
std::string bytesOf(const T& value) {
  return std::string(asText(std::as_bytes(std::span(&value, 1))));
}

std::string ipcText(const std::string& path) {
  const std::u16string text = std::filesystem::path(path).u16string() + u'\0';
  return bytesOf(static_cast<std::uint32_t>(text.size())) +
         std::string(asText(std::as_bytes(std::span(text))));
}

std::string coreRequest(const DotnetProcess& process, const std::string& path) {
  constexpr std::uint32_t kWithHeap = 2;
  constexpr std::uint32_t kFull = 4;
  constexpr std::uint32_t kNoFlags = 0;
  // The runtime reads the name as a template, in which % starts a placeholder.
  std::string name;
  for (const char character : path) name.append(character == '%' ? 2 : 1, character);
  return ipcText(name) + bytesOf(process.isSingleFile() ? kFull : kWithHeap) + bytesOf(kNoFlags);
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

/// The payload of the runtime's answer. `deed` ends the sentence "it has not ...".
std::vector<std::byte> ask(const DotnetProcess& process, IpcHeader header, const std::string& payload,
                           std::chrono::seconds timeout, const char* deed) {
  const Descriptor connection = connectTo(process, timeout);
  header.size = sizeof header + payload.size();
  std::vector<std::byte> answer;
  bool isAnswered = sendAll(connection.get(), asBytes(bytesOf(header) + payload)) &&
                    receiveAll(connection.get(), std::as_writable_bytes(std::span(&header, 1)));
  if (isAnswered) {
    answer.resize(std::max<std::size_t>(header.size, sizeof(header)) - sizeof(header));
    isAnswered = receiveAll(connection.get(), answer);
  }
  if (isAnswered) return answer;
  if (errno == EAGAIN)
    throw Error(
        fmt::format("process {} has not {} within {} s; -t allows more", process.pid, deed, timeout.count()));
  throw Error(fmt::format("process {} ended before it had {}", process.pid, deed));
}

}  // namespace

void requestCore(const DotnetProcess& process, const std::string& path, std::chrono::seconds timeout) {
  checkAnswer(ask(process, kCoreWithErrorText, coreRequest(process, path), timeout, "written a core"),
              process);
}

AttachOutcome requestProfiler(const DotnetProcess& process, const std::string& path,
                              std::chrono::seconds timeout) {
  // The runtime takes no request without some data for the profiler.
  const std::string data = bytesOf(std::uint32_t{1}) + '\0';
  const auto milliseconds = static_cast<std::uint32_t>(std::chrono::milliseconds(timeout).count());
  const std::vector<std::byte> answer =
      ask(process, kAttachProfiler, bytesOf(milliseconds) + bytesOf(kProfilerIdBytes) + ipcText(path) + data,
          timeout, "loaded the recorder");
  return Cursor(answer, "the runtime's answer").read<AttachOutcome>();
}

}  // namespace gcdump
