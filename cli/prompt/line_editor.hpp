// A prompt on the terminal, with editing, completion and a history that lasts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/shell/shell.hpp"

struct editline;
struct history;

namespace gcdump {

class LineEditor {
 public:
  /// Is given the line up to the cursor.
  using Completer = std::function<Completion(std::string_view)>;

  explicit LineEditor(Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// Nothing at the end of input, and an empty line after Ctrl-C.
  std::optional<std::string> read();

 private:
  static unsigned char onTab(editline* editor, int key);
  unsigned char complete();

  Completer completer_;
  std::string historyFile_;  ///< Empty where there is no place for one.
  struct history* history_;
  editline* editor_;
};

}  // namespace gcdump
