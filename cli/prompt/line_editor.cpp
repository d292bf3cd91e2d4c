#include "cli/prompt/line_editor.hpp"

#include <histedit.h>

#include <clocale>
#include <cstdlib>
#include <filesystem>

#include "analyzer/text/figures.hpp"
#include "cli/framework/console.hpp"

namespace gcdump {
namespace {

constexpr int kHistoryLines = 1000;
constexpr std::size_t kMaxListedCandidates = 40;

std::string historyFile() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  std::filesystem::path folder;
  if (state != nullptr && *state == '/') {
    folder = state;
  } else if (home != nullptr && *home == '/') {
    folder = std::filesystem::path(home) / ".local/state";
  } else {
    return "";
  }
  std::error_code failure;
  std::filesystem::create_directories(folder / "gcdump", failure);
  return failure ? "" : (folder / "gcdump/history").string();
}

const char* promptText(EditLine* /*editor*/) {
  return "> ";
}

/// `candidates` is sorted, and a whole UTF-8 character is shared or not.
std::string sharedStart(const std::vector<std::string>& candidates) {
  const std::string& first = candidates.front();
  std::size_t size = std::ranges::mismatch(first, candidates.back()).in1 - first.begin();
  while (size > 0 && (first[size] & 0xc0) == 0x80) --size;
  return first.substr(0, size);
}

void listCandidates(const std::vector<std::string>& candidates) {
  const std::size_t listed = std::min(candidates.size(), kMaxListedCandidates);
  std::string text = "\n";
  for (const std::string& candidate : std::span(candidates).first(listed)) text += candidate + "\n";
  if (listed < candidates.size()) text += "and " + formatCount(candidates.size() - listed) + " more\n";
  printResult(text);
}

}  // namespace

LineEditor::LineEditor(Completer completer) : completer_(std::move(completer)), historyFile_(historyFile()) {
  std::setlocale(LC_CTYPE, "");
  history_ = history_init();
  editor_ = el_init("gcdump", stdin, stdout, stderr);
  HistEvent event;
  history(history_, &event, H_SETSIZE, kHistoryLines);
  history(history_, &event, H_SETUNIQUE, 1);
  history(history_, &event, H_LOAD, historyFile_.c_str());
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_PROMPT, promptText);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_ADDFN, "complete", "Complete the word", onTab);
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
  el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read() {
  int size = 0;
  const char* typed = el_gets(editor_, &size);
  if (typed == nullptr) {
    const bool wasInterrupted = size < 0 && errno == EINTR;
    printResult("\n");
    return wasInterrupted ? std::optional<std::string>("") : std::nullopt;
  }
  std::string line(typed);
  line.erase(line.find_last_not_of(" \n") + 1);
  if (!line.empty()) {
    HistEvent event;
    history(history_, &event, H_ENTER, line.c_str());
    history(history_, &event, H_SAVE, historyFile_.c_str());
  }
  return line;
}

unsigned char LineEditor::onTab(editline* editor, int /*key*/) {
  LineEditor* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  try {
    return self->complete();
  } catch (const std::exception&) {
    // Nothing may be thrown through libedit. Running the line will report the same failure.
    return CC_ERROR;
  }
}

unsigned char LineEditor::complete() {
  const LineInfo* state = el_line(editor_);
  const std::string line(state->buffer, state->cursor);
  const Completion completion = completer_(line);
  if (completion.candidates.empty()) return CC_REFRESH_BEEP;

  const std::string word = line.substr(completion.start);
  const std::string shared =
      sharedStart(completion.candidates) + (completion.candidates.size() == 1 ? " " : "");
  // Short names from several namespaces share less than was typed.
  const bool extendsWord = shared != word && strcasestr(shared.c_str(), word.c_str()) != nullptr;
  if (extendsWord) {
    el_deletestr(editor_, static_cast<int>(std::mbstowcs(nullptr, word.c_str(), 0)));
    el_insertstr(editor_, shared.c_str());
    return CC_REFRESH;
  }
  listCandidates(completion.candidates);
  return CC_REDISPLAY;
}

}  // namespace gcdump
