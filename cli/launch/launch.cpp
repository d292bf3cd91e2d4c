#include "cli/launch/launch.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "cli/framework/installation.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/interruption.hpp"
#include "dumpfmt/model/target.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/attaching.hpp"

namespace gcdump {
namespace {

/// The null-terminated list that exec takes. `texts` must outlive it.
std::vector<char*> pointersTo(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> ownVariablesWith(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& change : changes) {
    const std::string prefix = change.first + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (!change.second.empty()) entries.push_back(prefix + change.second);
  }
  return entries;
}

/// The user's own profilers stay, and so does an order to load none.
Environment profilerVariables(const std::string& library) {
  const std::string state = ownVariable(kProfilersSwitch);
  if (state == "0") return {};
  // The runtime reads only the first of these that is set.
  std::string name = kProfilersVariable;
  for (const char* ending : {"_64", Target{}.cpu == Cpu::Arm64 ? "_ARM64" : "_64"}) {
    if (!ownVariable((kProfilersVariable + std::string(ending)).c_str()).empty())
      name = kProfilersVariable + std::string(ending);
  }
  std::string list = library + "=" + kProfilerId + ";";
  for (const std::string& entry : splitText(state.empty() ? "" : ownVariable(name.c_str()), ';')) {
    if (!entry.ends_with(kProfilerId)) list += entry + ";";
  }
  return {{kProfilersSwitch, "1"}, {name, list}};
}

class SignalForwarding {
 public:
  explicit SignalForwarding(pid_t child) {
    target = child;
    struct sigaction forward {};
    forward.sa_flags = SA_SIGINFO | SA_RESTART;
    forward.sa_sigaction = [](int number, siginfo_t* info, void*) {
      // What a terminal sends, it sends to the child too.
      if (info->si_code != SI_KERNEL) kill(target, number);
    };
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals[index], &forward, &saved_[index]);
  }
  SignalForwarding(const SignalForwarding&) = delete;
  SignalForwarding& operator=(const SignalForwarding&) = delete;
  ~SignalForwarding() {
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals[index], &saved_[index], nullptr);
  }

 private:
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<pid_t> target = 0;

  std::array<struct sigaction, kSignals.size()> saved_{};
};

}  // namespace

std::string privateFolder() {
  const std::string library = installedFile(kRecorderLibrary);
  return library.substr(0, library.rfind('/'));
}

Environment recorderEnvironment(const RecorderSettings& settings, const std::string& library) {
  Environment environment = profilerVariables(library);
  environment.emplace(environment.begin(), kCollectorVariable, library);
  std::ranges::copy(settings.toEnvironment(), std::back_inserter(environment));
  if (const std::string own = ownVariable(kCollectorVariable);
      !own.empty() && fileNameOf(own) != kRecorderLibrary) {
    environment.emplace_back(kOwnCollectorVariable, own);
  }
  return environment;
}

void execute(const std::vector<std::string>& command, const Environment& environment) {
  const std::vector<std::string> variables = ownVariablesWith(environment);
  execvpe(command.at(0).c_str(), pointersTo(command).data(), pointersTo(variables).data());
  throwSystemError("cannot run " + command[0]);
}

int runAndWait(const std::vector<std::string>& command, const Environment& environment) {
  const std::vector<std::string> variables = ownVariablesWith(environment);
  // Were it ignored, as it can be by inheritance, the exit status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command.at(0).c_str(), nullptr, nullptr,
                                   pointersTo(command).data(), pointersTo(variables).data());
  if (failure != 0) throwSystemError("cannot run " + command[0], failure);
  const SignalForwarding forwarding(child);
  int status = 0;
  if (uninterrupted([&] { return waitpid(child, &status, 0); }) < 0)
    throwSystemError("cannot wait for " + command[0]);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace gcdump
