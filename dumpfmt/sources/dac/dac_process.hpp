// Runs the DAC in a child process with a time limit, so that its crashes and hangs become errors.
#pragma once

#include <bit>
#include <chrono>
#include <string>
#include <type_traits>

#include "dumpfmt/os/child_process.hpp"
#include "dumpfmt/sources/dac/dac.hpp"

namespace gcdump {

/// For one thread at a time.
class DacProcess {
 public:
  /// `limit` is the processor time that one question may take.
  explicit DacProcess(const DacTarget& target, std::chrono::milliseconds limit = std::chrono::seconds(10))
      : target_(target), limit_(limit) {}

  /// Runs `question(Dac&)` in the child, which is a fork and so has the same code at the same address. The
  /// question captures plain values only, and returns a plain value or a vector of them. An Error that it
  /// throws is thrown here, as is one for a crash or a hang; the next question then gets a new child.
  template <class Question>
  auto ask(const Question& question) {
    static_assert(std::is_trivially_copyable_v<Question>);
    using Answer = std::invoke_result_t<Question, Dac&>;
    const Answerer answerer = [](Dac& dac, Bytes captures) {
      std::array<std::byte, sizeof(Question)> copy{};
      std::memcpy(copy.data(), captures.data(), copy.size());
      return pack(std::bit_cast<Question>(copy)(dac));
    };
    const std::string packed = exchange(answerer, std::as_bytes(std::span(&question, 1)));
    Answer answer{};
    if constexpr (!std::is_trivially_copyable_v<Answer>) answer.resize(packed.size() / sizeof(answer[0]));
    const auto into = std::as_writable_bytes(contents(answer));
    std::copy_n(asBytes(packed).begin(), std::min(into.size(), packed.size()), into.begin());
    return answer;
  }

 private:
  using Answerer = std::string (*)(Dac& dac, Bytes captures);

  template <class Answer>
  static auto contents(Answer& answer) {
    if constexpr (std::is_trivially_copyable_v<Answer>) {
      return std::span(&answer, 1);
    } else {
      static_assert(std::is_trivially_copyable_v<typename Answer::value_type>);
      return std::span(answer);
    }
  }
  template <class Answer>
  static std::string pack(const Answer& answer) {
    return std::string(asText(std::as_bytes(contents(answer))));
  }

  void serve(int socket) const;
  std::string exchange(Answerer answerer, Bytes captures);

  const DacTarget& target_;
  std::chrono::milliseconds limit_;
  std::optional<ChildProcess> child_;
};

}  // namespace gcdump
