#include "dumpfmt/control/client.hpp"

#include "dumpfmt/control/settings.hpp"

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

SnapshotResult RecorderClient::takeSnapshot(const SnapshotRequest& request, int file) const {
  const auto channel = SocketFolder(folder_).connect(name_);
  if (!channel) throwSystemError("cannot reach its recorder");
  awaitAnswer<RecorderStatus>(*channel, kGreetingLimit);
  if (!channel->send(toMessage(request), file)) throwSystemError("cannot reach its recorder");
  // The recorder keeps to the limit itself, and knows better what took so long.
  return awaitAnswer<SnapshotResult>(*channel,
                                     std::chrono::milliseconds(request.timeLimitMs) + kGreetingLimit);
}

std::string whyNoRecorderAnswers(std::uint32_t pid) {
  const ProcessView process(pid);
  if (!process.variable(kCollectorVariable).ends_with(kRecorderLibrary)) return {};
  if (!process.hasLoaded(kRecorderLibrary))
    return "its runtime is older than .NET 10, which the recorder needs";
  if (process.isSdkTool()) return "the SDK's own tools are not recorded";
  return "its recorder has no socket in " + socketFolderOfProcess(process) + "; set " +
         kSocketFolderVariable + " to a folder that the program can write to";
}

}  // namespace gcdump
