#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace gcdump {

/// The one exception for failures that a user can meet. Its message names the cause and, where there is
/// one, the way out. Entry points catch it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reports a failed system call, as in "cannot open a.dump: No such file or directory".
[[noreturn]] inline void throwSystemError(const std::string& attempt, int code = errno) {
  throw Error(attempt + ": " + std::generic_category().message(code));
}

}  // namespace gcdump
