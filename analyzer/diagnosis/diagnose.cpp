#include "analyzer/diagnosis/diagnose.hpp"

#include <fmt/format.h>

#include <set>

#include "analyzer/findings/bugs.hpp"
#include "analyzer/findings/holder_findings.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxLedgerRows = 100;
/// These get their best name, which costs a few scans, and in one dump a path.
constexpr std::size_t kLeadingRows = 5;

/// Returns the names of the rules that could not run.
std::vector<std::string_view> runRules(Inquiry& inquiry) {
  std::vector<std::string_view> skipped;
  const auto isKnown = [&](Fact fact) { return inquiry.snapshot.provenance.has(fact); };
  for (const Rule* rule : kRules) {
    if (std::ranges::all_of(rule->needs, isKnown)) {
      rule->run(inquiry);
    } else {
      skipped.insert(skipped.end(), rule->names);
    }
  }
  return skipped;
}

LedgerRow rowOf(const Inquiry& inquiry, AccountId id, bool isLeading) {
  const Account& account = inquiry.ledger.accounts()[id];
  LedgerRow row{account.formerName, {inquiry.verdicts[id]}, account.bytes};
  if (!isSome(account.holder)) return row;
  row.grounds = Grounds::of(inquiry.verdicts[id], inquiry.ledger.historyOf(account.holder));
  row.holder = holderName(inquiry.heap, account.holder);
  if (!isLeading) return row;
  const Suspect suspect = examine(inquiry, account.holder);
  row.holder = suspect.title();
  if (account.bytes.size() == 1) row.path = shapePath(inquiry.heap, suspect.victim());
  return row;
}

/// A row for each finding, for the largest of the other accounts, and for the rest by state.
std::vector<LedgerRow> ledgerOf(const Inquiry& inquiry, const std::vector<Finding>& findings) {
  const auto& accounts = inquiry.ledger.accounts();
  const auto add = [&](LedgerRow& row, AccountId id) {
    row.bytes.resize(inquiry.ledger.dumps());
    std::ranges::transform(row.bytes, accounts[id].bytes, row.bytes.begin(), std::plus{});
  };
  std::vector<LedgerRow> rows;
  BitSet<AccountId> isBooked(accounts.size());
  for (const Finding& finding : findings) {
    if (finding.accounts.empty()) continue;
    rows.push_back({finding.holder,
                    finding.grounds.value_or(Grounds{inquiry.verdicts[finding.accounts.back()]}),
                    {},
                    finding.fingerprint()});
    for (const AccountId id : finding.accounts) {
      if (isBooked.insert(id)) add(rows.back(), id);
    }
    if (rows.back().bytes.empty()) rows.pop_back();
  }
  std::vector<AccountId> others;
  for (const AccountId id : accounts.ids()) {
    if (!isBooked.contains(id)) others.push_back(id);
  }
  std::ranges::stable_sort(others, std::greater{},
                           [&](AccountId id) { return std::abs(growthOrSize(accounts[id].bytes)); });
  std::map<State, LedgerRow> small;
  for (std::size_t rank = 0; rank < others.size(); ++rank) {
    const Account& account = accounts[others[rank]];
    if (rank < kMaxLedgerRows && growthOrSize(account.bytes) != 0 &&
        (isSome(account.holder) || !account.formerName.empty())) {
      LedgerRow row = rowOf(inquiry, others[rank], rank < kLeadingRows);
      const auto namesake = std::ranges::find_if(rows, [&](const LedgerRow& other) {
        return other.holder == row.holder && other.grounds.verdict.state() == row.grounds.verdict.state();
      });
      namesake == rows.end() ? rows.push_back(std::move(row)) : add(*namesake, others[rank]);
      continue;
    }
    const Verdict& verdict = inquiry.verdicts[others[rank]];
    LedgerRow& rest = small.try_emplace(verdict.state(), LedgerRow{"", {verdict}}).first->second;
    add(rest, others[rank]);
    rest.holder = "(" + formatQuantity(++rest.smallHolders, "small holder") + ")";
  }
  for (auto& [state, row] : small) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater{},
                           [](const LedgerRow& row) { return growthOrSize(row.bytes); });
  return rows;
}

Diagnosis diagnoseComparable(const Series& series, const InquiryOptions& options) {
  Diagnosis diagnosis;
  Inquiry inquiry(series, options);
  if (const std::size_t more = judgeHolders(inquiry); more != 0)
    diagnosis.warnings.push_back(
        fmt::format("{} accumulate too, and are only in the ledger; fix these first.",
                    formatQuantity(more, "more holder")));
  if (!inquiry.snapshot.provenance.isWholeEnough()) {
    diagnosis.warnings.push_back(series.names.back() +
                                 " is incomplete, so only its largest holders are shown.");
  } else {
    if (const auto skipped = runRules(inquiry); !skipped.empty()) {
      diagnosis.warnings.push_back(fmt::format("{} lacks the facts for these rules, which could not run: {}.",
                                               series.names.back(), fmt::join(skipped, ", ")));
    }
    if (series.testStarts.empty()) joinByLine(inquiry.suspects);
    for (Suspect& suspect : inquiry.suspects) diagnosis.findings.push_back(std::move(suspect.finding));
    std::ranges::move(inquiry.findings, std::back_inserter(diagnosis.findings));
  }
  for (Finding& finding : diagnosis.findings) finding.dump = series.names.back();
  sortFindings(diagnosis.findings);
  diagnosis.ledger = ledgerOf(inquiry, diagnosis.findings);
  diagnosis.balance = Balance::of(series.summaries);
  diagnosis.footprint = judgeFootprint(diagnosis.balance, series.after());
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const Series& series, const InquiryOptions& options) {
  const bool isWhole = series.isComparable || series.summaries.size() == 1;
  Diagnosis diagnosis =
      isWhole ? diagnoseComparable(series, options)
              : diagnoseComparable({{series.names.back()}, {series.after()}, series.last.alias()}, options);
  diagnosis.warnings.insert(diagnosis.warnings.begin(), series.warnings.begin(), series.warnings.end());
  return diagnosis;
}

std::pair<const Series&, Diagnosis> diagnose(const std::vector<Series>& lives,
                                             const InquiryOptions& options) {
  std::vector<Diagnosis> each;
  each.reserve(lives.size());
  for (const Series& life : lives) each.push_back(diagnose(life, options));
  if (lives.size() == 1) return {lives.front(), std::move(each.front())};

  const auto tells = [&](std::size_t life) {
    return std::tuple(lives[life].isComparable,
                      std::ranges::count(each[life].findings, Severity::Leak, &Finding::severity) != 0, life);
  };
  std::size_t main = 0;
  Diagnosis all;
  std::vector<Finding> found;
  for (std::size_t life = 0; life < lives.size(); ++life) {
    if (tells(life) > tells(main)) main = life;
    const Series& series = lives[life];
    all.lives.push_back({series.after().process.pid, series.names, series.before().totals.liveBytes,
                         series.after().totals.liveBytes});
    std::ranges::copy(each[life].warnings, std::back_inserter(all.warnings));
    std::ranges::copy(each[life].findings, std::back_inserter(found));
  }
  // Of equally grave findings, that of the life whose ledger is shown speaks for the others.
  sortFindings(found);
  std::ranges::stable_sort(found, {}, [&](const Finding& finding) {
    return std::pair(finding.severity, finding.dump != lives[main].names.back());
  });
  for (Finding& finding : found) {
    const auto same = std::ranges::find_if(all.findings, [&](const Finding& other) {
      return other.dump != finding.dump && other.holder == finding.holder &&
             (other.rule == finding.rule || other.type == finding.type);
    });
    if (same == all.findings.end()) {
      all.findings.push_back(std::move(finding));
    } else {
      ++same->lives;
    }
  }
  sortFindings(all.findings);
  all.ledger = std::move(each[main].ledger);
  all.balance = std::move(each[main].balance);
  all.footprint = std::move(each[main].footprint);
  return {lives[main], std::move(all)};
}

std::vector<std::string> ruleNames() {
  std::set<std::string_view> names;
  for (const Pattern& pattern : builtInPatterns()) names.insert(pattern.rule);
  for (const Rule* rule : kRules) names.insert(rule->names);
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace gcdump
