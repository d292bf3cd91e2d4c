#include "cli/launch/live_processes.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <limits>

#include "cli/launch/recorder_files.hpp"
#include "dumpfmt/sources/live/attach.hpp"

namespace gcdump {
namespace {

LiveProcess onlyOneOf(std::vector<LiveProcess> matches, const std::string& noMatch,
                      const std::string& wayOut) {
  if (matches.empty()) throw Error(noMatch + ". `gcdump ps` lists those that it can see.");
  if (matches.size() == 1) return std::move(matches.front());
  std::vector<std::string> names;
  names.reserve(matches.size());
  for (const LiveProcess& process : matches)
    names.push_back(fmt::format("{} ({})", process.pid(), process.program()));
  throw Error(fmt::format("several processes fit: {}. {}", fmt::join(names, ", "), wayOut));
}

}  // namespace

std::string LiveProcess::program() const {
  if (recorder && !recorder->status().program.empty()) return recorder->status().program;
  return local ? local->program : "";
}

std::string LiveProcess::runtimeVersion() const {
  return local ? local->runtimeVersion : recorder->status().runtimeVersion;
}

std::string LiveProcess::whyUnrecorded() const {
  if (recorder) return recorder->status().refusal;
  const std::string reason = whyNoRecorderAnswers(pid());
  return reason.empty() ? "it was not started with `gcdump run`" : reason;
}

std::string LiveProcess::whyNotAttachable() const {
  return recorder || !local ? whyUnrecorded() : gcdump::whyNotAttachable(*local);
}

void LiveProcess::attach(std::chrono::seconds timeout) {
  if (const std::string cause = whyNotAttachable(); !cause.empty())
    throw Error("the recorder cannot attach, because " + cause);
  recorder = attachRecorder(*local, recorderLibrary(platformNameOf({.libc = local->libc})), timeout);
}

std::vector<LiveProcess> listLiveProcesses() {
  std::vector<LiveProcess> processes;
  for (RecorderClient& recorder : RecorderClient::inOwnFolder()) {
    auto local = recorder.isInOtherContainer() ? std::nullopt : findDotnetProcess(recorder.pid());
    processes.push_back({std::move(local), std::move(recorder)});
  }
  for (DotnetProcess& local : listDotnetProcesses()) {
    const auto isSame = [&](const LiveProcess& known) {
      return known.local && known.local->pid == local.pid;
    };
    if (std::ranges::any_of(processes, isSame) || ProcessView(local.pid).isSnapshotChild()) continue;
    auto recorder = RecorderClient::inProcess(local.pid);
    processes.push_back({std::move(local), std::move(recorder)});
  }
  std::ranges::sort(processes, {}, &LiveProcess::pid);
  return processes;
}

namespace {

LiveProcess liveProcessWithPid(std::uint32_t pid) {
  if (auto recorder = RecorderClient::inProcess(pid)) {
    // Only a process without a working recorder is worth a closer look.
    return {recorder->status().refusal.empty() ? std::nullopt : findDotnetProcess(pid), std::move(recorder)};
  }
  if (auto local = findDotnetProcess(pid)) return {std::move(local)};

  std::vector<LiveProcess> matches;
  for (RecorderClient& recorder : RecorderClient::inOwnFolder()) {
    if (recorder.pid() == pid) matches.push_back({std::nullopt, std::move(recorder)});
  }
  const ProcessView process(pid);
  // In this order, since a process that exits becomes invisible to everyone.
  if (matches.empty() && !process.isVisible() && process.exists()) {
    if (process.isExiting()) throw Error(fmt::format("process {} is exiting, or has exited", pid));
    throw Error(
        fmt::format("process {} belongs to another user; only that user or root may ask it for a dump", pid));
  }
  return onlyOneOf(std::move(matches), fmt::format("no .NET process has pid {}", pid),
                   "They are in different containers: choose with -n, or give each its own socket folder.");
}

LiveProcess liveProcessNamed(const std::string& name) {
  std::vector<LiveProcess> matches = listLiveProcesses();
  const std::string wanted = name.ends_with(".dll") ? programNamedBy({"dotnet", name}) : name;
  std::erase_if(matches, [&](const LiveProcess& process) {
    return strcasecmp(process.program().c_str(), wanted.c_str()) != 0;
  });
  return onlyOneOf(std::move(matches), "no .NET process is named '" + name + "'", "Choose one with -p.");
}

}  // namespace

void ProcessChoice::declare(Usage& usage) {
  usage.add({"-p,--process-id", &pid_, "The process, as `gcdump ps` lists it", "PID"});
  usage.add({"-n,--name", &name_, "The process, by its program's name", "NAME"});
}

LiveProcess ProcessChoice::process() const {
  if ((pid_ == 0) == name_.empty())
    throw Error("choose a process with either -p PID or -n NAME; see `gcdump ps`");
  if (pid_ > std::numeric_limits<pid_t>::max()) throw Error(fmt::format("no process has pid {}", pid_));
  return name_.empty() ? liveProcessWithPid(pid_) : liveProcessNamed(name_);
}

}  // namespace gcdump
