#include "dumpfmt/protocol/client.hpp"

#include <poll.h>
#include <sys/time.h>

#include <array>

namespace gcdump {
namespace {

/// A recorder's thread answers even during a collection, so only a stopped process takes this long.
constexpr std::chrono::seconds kGreetingLimit{5};

template <class Record>
Record awaitAnswer(const Channel& channel, std::chrono::milliseconds limit) {
  if (!channel.waitUpTo(limit)) throw Error("it does not answer; it may be stopped or hung");
  const auto message = channel.receive();
  if (!message) throw Error("it exited in the meantime");
  return fromMessage<Record>(*message);
}

/// Carries a dump from the recorder to its file. Were the recorder to write the file, its pages would count
/// against the program's container, and on a file system in memory they would stay there.
class DumpRelay {
 public:
  explicit DumpRelay(int file) : file_(file) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throwSystemError("cannot create a socket");
    inlet_ = Descriptor(ends[0]);
    outlet_ = Descriptor(ends[1]);
    // If we are stopped, a program that is paused for the dump must not wait for us.
    const timeval patience{.tv_sec = 30};
    setsockopt(inlet(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  }

  int inlet() const { return inlet_.get(); }

  /// Copies until the recorder has something to say, or the time is over.
  void runUntilAnswer(const Channel& recorder, std::chrono::milliseconds limit) const {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::array<pollfd, 2> watched = {{{recorder.descriptor(), POLLIN}, {outlet_.get(), POLLIN}}};
    while (watched[0].revents == 0 && std::chrono::steady_clock::now() < deadline) {
      constexpr int kMilliseconds = 100;
      poll(watched.data(), watched.size(), kMilliseconds);
      copyWhatHasCome();
    }
  }

 private:
  void copyWhatHasCome() const {
    std::array<std::byte, 1 << 16> block;
    for (ssize_t size = 0; (size = recv(outlet_.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;) {
      writeAll(file_, Bytes(block).first(size));
    }
  }

  int file_;
  Descriptor inlet_;
  Descriptor outlet_;
};

std::string socketFolderOfProcess(const ProcessView& process) {
  return socketFolderOf([&](const char* name) { return process.variable(name); });
}

}  // namespace

std::optional<RecorderClient> RecorderClient::greet(const SocketFolder& folder, const SocketName& name) {
  const auto channel = folder.connect(name);
  if (!channel) return std::nullopt;
  RecorderClient client(folder.path(), name);
  client.localPid_ = channel->peer().pid;
  try {
    client.status_ = awaitAnswer<RecorderStatus>(*channel, kGreetingLimit);
  } catch (const Error& error) {
    client.status_.refusal = error.what();
  }
  return client;
}

std::vector<RecorderClient> RecorderClient::inOwnFolder() {
  const SocketFolder folder(socketFolderOf(ownVariable));
  folder.sweep();
  std::vector<RecorderClient> clients;
  for (const SocketName& name : folder.sockets()) {
    if (auto client = greet(folder, name)) clients.push_back(std::move(*client));
  }
  return clients;
}

std::optional<RecorderClient> RecorderClient::inProcess(std::uint32_t pid) {
  const ProcessView process(pid);
  const std::uint32_t innerPid = process.innerPid();
  for (const std::string& path :
       {socketFolderOf(ownVariable), process.reach(socketFolderOfProcess(process))}) {
    const SocketFolder folder(path);
    for (const SocketName& name : folder.sockets()) {
      if (name.pid != innerPid) continue;
      // Anyone can choose a name. Who listens, the kernel tells.
      auto client = greet(folder, name);
      if (client && client->localPid_ == pid) return client;
    }
  }
  return std::nullopt;
}

Channel RecorderClient::connect() const {
  auto channel = SocketFolder(folder_).connect(name_);
  if (!channel) throwSystemError("cannot reach its recorder");
  awaitAnswer<RecorderStatus>(*channel, kGreetingLimit);
  return std::move(*channel);
}

RecorderStatus RecorderClient::giveOrder(const Message& order) const {
  const Channel channel = connect();
  if (!channel.send(order)) throwSystemError("cannot reach its recorder");
  return awaitAnswer<RecorderStatus>(channel, std::chrono::milliseconds(SnapshotRequest().timeLimitMs));
}

RecorderStatus RecorderClient::setTriggers(const RecorderSettings& settings) const {
  const Environment variables = settings.toEnvironment();
  Message order(variables.begin(), variables.end());
  order[kOrderKey] = kTriggersOrder;
  return giveOrder(order);
}

void RecorderClient::detach() const {
  giveOrder({{kOrderKey, kDetachOrder}});
}

SnapshotResult RecorderClient::takeSnapshot(const SnapshotRequest& request, int file) const {
  const Channel channel = connect();
  const DumpRelay relay(file);
  if (!channel.send(toMessage(request), relay.inlet())) throwSystemError("cannot reach its recorder");
  // The recorder keeps to the limit itself, and knows better what took so long.
  relay.runUntilAnswer(channel, std::chrono::milliseconds(request.timeLimitMs) + kGreetingLimit);
  return awaitAnswer<SnapshotResult>(channel, {});
}

std::string whyNoRecorderAnswers(std::uint32_t pid) {
  const ProcessView process(pid);
  if (!process.variable(kCollectorVariable).ends_with(kRecorderLibrary)) return {};
  if (process.isSdkTool()) return "the SDK's own tools are not recorded";
  if (!process.hasLoaded(kRecorderLibrary)) {
    return "its runtime did not load the recorder. That takes .NET 8 or later, and on 8 the variables for a "
           "profiler that `gcdump env` prints";
  }
  return "its recorder was detached, or has no socket in " + socketFolderOfProcess(process) + "; set " +
         kSocketFolderVariable + " to a folder that the program can write to";
}

}  // namespace gcdump
