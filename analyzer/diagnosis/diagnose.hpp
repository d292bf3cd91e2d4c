// The whole answer about a series of dumps: where the memory is, and what is wrong.
#pragma once

#include "analyzer/diagnosis/footprint.hpp"
#include "analyzer/findings/inquiry.hpp"

namespace gcdump {

struct LedgerRow {
  std::string holder;
  Grounds grounds;
  std::vector<std::uint64_t> bytes;  ///< In each dump.
  /// The fingerprint of the finding that explains it, or "".
  std::string finding;
  /// For the row that takes in the small holders of one state: how many they are. Else 0.
  std::size_t smallHolders = 0;
  RetentionPath path;  ///< Only of the largest holders in one dump.

  std::int64_t growth() const { return static_cast<std::int64_t>(bytes.back() - bytes.front()); }
};

struct Life {
  std::uint32_t pid = 0;
  std::vector<std::string> dumps;
  std::uint64_t bytesBefore = 0;
  std::uint64_t bytesAfter = 0;
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< Worst first.
  /// It adds up to the live heap in each dump. The most growth first, or in one dump the most bytes.
  std::vector<LedgerRow> ledger;
  Balance balance;
  /// Where memory grew by much more than the live heap.
  Footprint footprint;
  /// The series' own warnings, and the rules that could not run for lack of facts.
  std::vector<std::string> warnings;
  /// Empty unless the dumps were of several processes.
  std::vector<Life> lives;
};

/// Dumps that cannot be compared give what their last one shows.
Diagnosis diagnose(const Series& series, const InquiryOptions& options = {});
/// Has the findings of all lives, each once. The ledger is that of the life that tells most, which is
/// returned too.
std::pair<const Series&, Diagnosis> diagnose(const std::vector<Series>& lives, const InquiryOptions& options);

/// Every name that a finding of diagnose() can carry.
std::vector<std::string> ruleNames();

}  // namespace gcdump
