#include "analyzer/report/wording.hpp"

#include <fmt/format.h>

#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

std::string survivalOf(const Grounds& grounds) {
  if (grounds.earlier == 0) return "nearly all that its allocation sites made is still alive";
  const std::string then = grounds.spanMs == 0 ? "before" : formatDuration(grounds.spanMs) + " ago";
  return grounds.stillThere == grounds.earlier
             ? fmt::format("none of the {} that were there {} has left", formatCount(grounds.earlier), then)
             : fmt::format("{} of the {} that were there {} are still there", formatCount(grounds.stillThere),
                           formatCount(grounds.earlier), then);
}

std::string courseOf(const Finding& finding) {
  constexpr std::size_t kMaxSteps = 9;
  const bool byCount = finding.countGrowth > 0;
  const std::vector<std::uint64_t> amounts = byCount ? finding.countHistory : finding.sizeHistory();
  const std::size_t shown = std::min(amounts.size(), kMaxSteps);
  std::vector<std::string> steps;
  for (std::size_t step = 0; step < shown; ++step) {
    const std::uint64_t amount = amounts[step * (amounts.size() - 1) / (shown - 1)];
    steps.push_back(byCount ? formatCount(amount) : formatBytes(amount));
  }
  return fmt::format("From dump to dump: {}.", fmt::join(steps, " -> "));
}

std::string whatWouldDecide(const Grounds& grounds, bool mayBeCache) {
  if (grounds.verdict.reason == Reason::SurvivalUnknown)
    return " More dumps would decide it, and recorded ones show whether the same objects stay.";
  if (grounds.verdict.state() == State::Unclear)
    return " Another dump, after more of the same work, would decide it.";
  if (grounds.verdict.state() != State::Accumulating) return "";
  if (grounds.verdict.isBelowFloor) return " That is too little to be sure of.";
  return grounds.dumps == 2 && mayBeCache && grounds.verdict.tests == 0
             ? " A cache that is still filling looks the same, until a later dump."
             : "";
}

}  // namespace

std::string_view stateName(State state) {
  constexpr std::array<std::string_view, 6> kNames = {"accumulating", "unclear", "turning-over",
                                                      "levelled",     "bounded", "standing"};
  return kNames[raw(state)];
}

std::string reasonOf(const Grounds& grounds) {
  const std::string added = formatCount(grounds.verdict.added);
  switch (grounds.verdict.reason) {
    case Reason::OldOnesStay:
      return survivalOf(grounds);
    case Reason::CountRises:
      return "it grew by more than a healthy holder swings";
    case Reason::BytesRise:
      return "what it holds got larger from dump to dump, without slowing down";
    case Reason::BornAllAlong:
      return fmt::format("about {} came steadily over the last {}, and stayed", added,
                         formatDuration(grounds.spanMs));
    case Reason::SomeAlwaysStay:
      return fmt::format("many members come and go, but some of every interval stay: about {} in the last {}",
                         added, formatDuration(grounds.spanMs));
    case Reason::LeftByTests:
      return fmt::format("{} separate tests added to it, and what they added outlived them",
                         formatCount(grounds.verdict.tests));
    case Reason::Finished:
      return "its members were disposed";
    case Reason::SurvivalUnknown:
      return "it grew, but traffic could explain as much";
    case Reason::Paused:
      return "it grew, but hardly in the last interval";
    case Reason::MayBeLoading:
      return "its members came in one stretch, as when they are loaded";
    case Reason::MayBeReplacing:
      return "most members date from the start of the recording, and the later ones may only have replaced "
             "others";
    case Reason::MembersGrew:
      return "it has no more members, but they got larger";
    case Reason::Replaced:
      return "its members are replaced";
    case Reason::BornJustNow:
      return "its members are all recent";
    case Reason::Slowed:
      return "its growth has levelled off";
    case Reason::UnderLimit:
      return fmt::format("it has {} of at most {}", formatCount(grounds.members),
                         formatCount(grounds.verdict.limit));
    case Reason::Usual:
      return fmt::format("it has {}, which is not unusual for its kind", formatCount(grounds.members));
    case Reason::Harmless:
      return "it only mirrors what is held elsewhere, or waits for a collection";
    case Reason::Expires:
      return "its members expire, and have not had the time";
    case Reason::Unchanged:
      return "it has no more lasting members than before";
    case Reason::Shrank:
      return "it shrank";
    case Reason::BornAtStart:
      return "its members date from the start";
    case Reason::AgesUnknown:
      return "the dump does not show when its members came";
  }
  return "";
}

std::string rateOf(const Grounds& grounds) {
  constexpr std::uint64_t kShortestSpanMs = 2000;
  if (grounds.verdict.state() != State::Accumulating || grounds.verdict.bytesPerMinute < 1 ||
      grounds.spanMs < kShortestSpanMs)
    return "";
  return formatBytes(std::llround(grounds.verdict.bytesPerMinute)) + " a minute";
}

std::string countedVictims(const Finding& finding) {
  if (finding.type == kRawMemory)
    return "About " + formatQuantity(finding.count, "block") + " of native memory";
  const std::string counted = formatCount(finding.count) + " " + finding.type;
  return finding.countGrowth > 0 ? fmt::format("{} ({})", counted, formatCountChange(finding.countGrowth))
                                 : counted;
}

std::vector<std::string> evidenceOf(const Finding& finding) {
  std::vector<std::string> sentences;
  if (!finding.says.empty()) {
    sentences.push_back(fmt::format("{}{} {}{}.",
                                    finding.items != 0 ? formatQuantity(finding.items, "item") + " in " : "",
                                    countedVictims(finding), finding.says,
                                    finding.callback.empty() ? "" : finding.calls + finding.callback));
  }
  if (finding.disposed != 0)
    sentences.push_back(fmt::format("{} of them {} disposed.", formatCount(finding.disposed),
                                    finding.disposed == 1 ? "is" : "are"));
  if (finding.nativeBytes * 10 > finding.bytes && finding.type != kRawMemory) {
    sentences.push_back(fmt::format(
        fmt::runtime(finding.isMalloc ? "{} of native memory is behind them."
                                      : "Meanwhile, the native memory that such things take grew by {}."),
        formatBytes(finding.nativeBytes)));
  }
  std::ranges::copy(finding.notes, std::back_inserter(sentences));
  const bool saysMore = finding.grounds && finding.grounds->verdict.reason != Reason::Finished &&
                        finding.grounds->verdict.state() != State::Standing;
  if (saysMore) {
    std::string reason = reasonOf(*finding.grounds);
    reason.front() = static_cast<char>(std::toupper(reason.front()));
    sentences.push_back(reason + "." + whatWouldDecide(*finding.grounds, !finding.isRegistration));
  }
  if ((finding.countGrowth > 0 ? finding.countHistory : finding.sizeHistory()).size() > 2)
    sentences.push_back(courseOf(finding));
  if (finding.lives > 1)
    sentences.push_back(fmt::format("It was found in {} lives of the process. These figures are from {}.",
                                    finding.lives, finding.dump));
  return sentences;
}

std::string adviceOf(const Finding& finding) {
  constexpr std::string_view kPlaceholder = "{type}";
  std::string advice = finding.advice;
  if (const std::size_t at = advice.find(kPlaceholder); at != std::string::npos)
    advice.replace(at, kPlaceholder.size(), shortTypeName(finding.type));
  return advice;
}

}  // namespace gcdump
