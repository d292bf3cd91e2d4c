#include "analyzer/inspect/ledger_report.hpp"

#include <fmt/format.h>

#include "analyzer/report/findings_report.hpp"
#include "analyzer/report/wording.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kRowsShown = 5;
constexpr std::size_t kPathsShown = 3;
/// A row, or undecided growth, is worth a mention from this share of the whole on.
constexpr std::int64_t kShareToMention = 50;

bool isOfOneDump(const Diagnosis& diagnosis) {
  return !diagnosis.ledger.empty() && diagnosis.ledger.front().bytes.size() == 1;
}

/// From 1, or 0 for none.
std::size_t findingOf(const Diagnosis& diagnosis, const LedgerRow& row) {
  const auto found = std::ranges::find(diagnosis.findings, row.finding, &Finding::fingerprint);
  return found == diagnosis.findings.end() ? 0 : found - diagnosis.findings.begin() + 1;
}

std::string reasonOf(const LedgerRow& row) {
  return row.smallHolders != 0 ? "each is too small to list" : reasonOf(row.grounds);
}

std::string outOfMemory(const ProcessInfo& process) {
  const std::string limit = formatBytes(process.memoryEndLimit);
  switch (process.memoryEnd) {
    case MemoryEnd::HeapLimit:
      return fmt::format("Memory ran out, against the heap's hard limit of {}.", limit);
    case MemoryEnd::ContainerLimit:
      return fmt::format("Memory ran out, against the container's limit of {}.", limit);
    case MemoryEnd::Machine:
      return "Memory ran out: the collector could not serve an allocation.";
    case MemoryEnd::NearLimit:
      return fmt::format("Memory is about to run out, against a limit of {}.", limit);
    case MemoryEnd::None:
      break;
  }
  return "";
}

std::string concludeFromOne(const Series& series, const Diagnosis& diagnosis, bool hasLeak) {
  const Summary& dump = series.after();
  if (std::string text = outOfMemory(dump.process); !text.empty()) {
    const auto top = std::ranges::find(diagnosis.ledger, 0, &LedgerRow::smallHolders);
    if (dump.totals.liveBytes * 3 < dump.process.memoryEndLimit)
      return text +
             " Live objects take less than a third of that, so look for one huge allocation, or for native "
             "memory.";
    return top == diagnosis.ledger.end()
               ? text
               : fmt::format("{} {} holds most, {}.", text, top->holder, formatBytes(top->bytes.back()));
  }
  if (hasLeak || dump.process.hasCrashed) return "";
  if (series.summaries.size() > 1) return "These dumps cannot show growth, so only the last one was judged.";
  const auto mayGrow = [](const LedgerRow& row) {
    const Verdict& verdict = row.grounds.verdict;
    return verdict.state() == State::Accumulating || (verdict.isSuspect() && !row.finding.empty());
  };
  if (std::ranges::any_of(std::span(diagnosis.ledger).first(std::min(diagnosis.ledger.size(), kRowsShown)),
                          mayGrow))
    return "No leak is proven, but some holders may grow. `gcdump diff` with a later dump would tell.";
  if (dump.process.attachTimeMs != 0)
    return "This dump does not show what grew before the recorder was attached. Take another later, and run "
           "`gcdump diff`.";
  return dump.provenance.has(Fact::Ages)
             ? "Nothing is seen to accumulate. A slow leak shows sooner in `gcdump diff` with a later dump."
             : "This dump does not show what grows. Take another later, and run `gcdump diff`.";
}

std::string concludeFromSeries(const Diagnosis& diagnosis) {
  constexpr std::int64_t kNoise = 64'000;
  std::int64_t grown = 0;
  std::int64_t undecided = 0;
  for (const LedgerRow& row : diagnosis.ledger) {
    grown += std::max<std::int64_t>(row.growth(), 0);
    if (row.grounds.verdict.isSuspect()) undecided += std::max<std::int64_t>(row.growth(), 0);
  }
  if (undecided > kNoise && undecided * kShareToMention > grown)
    return fmt::format("No leak is proven, but {} of the growth is undecided. More dumps would tell.",
                       formatBytes(undecided));
  if (!diagnosis.footprint.cause.empty()) return "No managed leak.";
  return diagnosis.findings.empty() ? "No leak found." : "";
}

}  // namespace

std::string ledgerText(const Diagnosis& diagnosis, const Style& style) {
  const bool isOneDump = isOfOneDump(diagnosis);
  std::int64_t whole = 0;
  for (const LedgerRow& row : diagnosis.ledger) whole += std::abs(growthOrSize(row.bytes));
  if (whole == 0) return "";
  const auto figures = [&](std::int64_t amount) {
    return isOneDump ? fmt::format("{:>9} {:>3}%", formatBytes(amount), (amount * 100 + whole / 2) / whole)
                     : fmt::format("{:>10}", formatBytesChange(amount));
  };
  std::string text = isOneDump ? "Largest holders\n" : "Where the growth went\n";
  std::size_t shown = 0;
  std::size_t others = 0;
  std::int64_t rest = 0;
  for (const LedgerRow& row : diagnosis.ledger) {
    const std::size_t finding = findingOf(diagnosis, row);
    const bool isLarge = std::abs(growthOrSize(row.bytes)) * kShareToMention >= whole &&
                         (shown < kRowsShown || growthOrSize(row.bytes) * 5 < -whole);
    if (row.smallHolders != 0 || (finding == 0 && !isLarge && !(isOneDump && shown == 0))) {
      others += std::max<std::size_t>(row.smallHolders, 1);
      rest += growthOrSize(row.bytes);
      continue;
    }
    const bool hasNoAge = row.grounds.verdict.reason == Reason::AgesUnknown;
    const std::string verdict =
        finding != 0 ? fmt::format("finding {}", finding)
        : hasNoAge   ? ""
                     : fmt::format("{}: {}", stateName(row.grounds.verdict.state()), reasonOf(row));
    text += fmt::format("{}  {}{}\n", figures(growthOrSize(row.bytes)), printable(row.holder),
                        verdict.empty() ? "" : style.dim("   " + verdict));
    if (shown++ < kPathsShown && !row.path.empty()) text += pathText(abridged(row.path), 18, style);
  }
  return others == 0
             ? text
             : text + fmt::format("{}  in {}\n", figures(rest), formatQuantity(others, "other holder"));
}

Json ledgerJson(const Diagnosis& diagnosis) {
  Json rows = Json::array();
  for (const LedgerRow& row : diagnosis.ledger) {
    Json entry = {
        {"holder", row.holder}, {"state", stateName(row.grounds.verdict.state())}, {"reason", reasonOf(row)}};
    if (row.bytes.size() > 1) entry["bytes_before"] = row.bytes.front();
    entry["bytes_after"] = row.bytes.back();
    if (row.smallHolders == 0) entry["members"] = row.grounds.members;
    if (const std::size_t finding = findingOf(diagnosis, row); finding != 0)
      entry["path"] = pathJson(diagnosis.findings[finding - 1].path);
    if (!row.finding.empty()) entry["finding"] = row.finding;
    if (!row.path.empty()) entry["path"] = pathJson(row.path);
    rows.push_back(std::move(entry));
  }
  return rows;
}

std::string conclusionOf(const Series& series, const Diagnosis& diagnosis) {
  const bool hasLeak = std::ranges::count(diagnosis.findings, Severity::Leak, &Finding::severity) != 0;
  if (diagnosis.ledger.empty()) return "";
  std::vector<std::string> sentences;
  if (isOfOneDump(diagnosis)) {
    sentences = {concludeFromOne(series, diagnosis, hasLeak)};
  } else {
    sentences = {outOfMemory(series.after().process), hasLeak ? "" : concludeFromSeries(diagnosis)};
  }
  const auto isNativeLeak = [](const Finding& each) {
    return each.severity == Severity::Leak && each.nativeGrowth > each.bytesGrowth;
  };
  if (std::ranges::none_of(diagnosis.findings, isNativeLeak)) sentences.push_back(diagnosis.footprint.text);
  std::erase(sentences, "");
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string livesSentence(const Diagnosis& diagnosis) {
  std::vector<std::string> lives;
  for (const Life& life : diagnosis.lives) {
    lives.push_back(fmt::format("pid {}, {}, {}{}", life.pid, formatQuantity(life.dumps.size(), "dump"),
                                life.dumps.size() > 1 ? formatBytes(life.bytesBefore) + " -> " : "",
                                formatBytes(life.bytesAfter)));
  }
  return lives.empty() ? ""
                       : fmt::format("The process had {} lives, and each is judged by itself: {}.",
                                     lives.size(), fmt::join(lives, "; "));
}

}  // namespace gcdump
