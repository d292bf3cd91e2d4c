// Where every live byte is in each dump of a series, and each holder's history.
#pragma once

#include "analyzer/history/holder_history.hpp"
#include "analyzer/history/series.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

/// One row. It takes in the holders that are only parts of its members, such as the name of each customer.
struct Account {
  /// kNone for a holder that the last dump no longer has.
  HolderId holder = kNone<HolderId>;
  std::string formerName;                  ///< Of such a holder, unless it is small.
  std::vector<std::uint64_t> bytes;        ///< In each dump.
  std::vector<std::uint64_t> nativeBytes;  ///< Likewise: the malloc that its objects own.

  /// These count native bytes too.
  std::uint64_t sizeIn(std::size_t dump) const { return bytes[dump] + nativeBytes[dump]; }
  std::int64_t growth() const { return static_cast<std::int64_t>(sizeIn(bytes.size() - 1) - sizeIn(0)); }
  std::int64_t bytesAtStake() const { return growthOrSize(bytes) + growthOrSize(nativeBytes); }
};

/// Each of the groups' objects counts for `scale` members. Empty where the source has no ages.
std::vector<Cohort> cohortsOf(const Snapshot& snapshot, std::span<const AgeGroup> groups, double scale = 1);

enum class AccountId : std::uint32_t {};

/// In each dump, the accounts add up to the live heap. Ids of holders and shapes are the last dump's.
class Ledger {
 public:
  /// Without `countsNativeBytes`, all of those are 0.
  explicit Ledger(const Series& series, bool countsNativeBytes = false);

  const IdVector<AccountId, Account>& accounts() const { return accounts_; }
  AccountId accountOf(ShapeId shape) const { return accountOfShape_[shape]; }
  std::span<const ShapeId> shapesOf(HolderId holder) const { return shapesByHolder_[holder]; }
  /// Of an account's holder, or of a part.
  HolderHistory historyOf(HolderId holder) const;
  /// All zero where that dump lacks the holder.
  const Holding& holdingOf(HolderId holder, std::size_t dump) const;
  /// All that the shape's holder has of the shape's type in one of the dumps.
  Content contentOf(ShapeId shape, std::size_t dump) const;
  std::size_t dumps() const { return dumps_.size(); }

 private:
  struct Dump {
    const Summary* summary = nullptr;
    std::optional<Census> estimate;
    IdVector<HolderId, HolderId> ownHolder;  ///< For each of the last dump's holders, or kNone.

    const Census& census() const { return estimate ? *estimate : summary->census; }
  };

  struct SiteWeights {
    SiteId place{};  ///< The site that has the sums for all of the same place.
    std::uint64_t allocated = 0;
    std::uint64_t alive = 0;
  };

  void match(Dump& dump) const;
  Occasions occasionsOf(HolderId holder) const;
  bool isPart(HolderId holder) const;
  void book(std::size_t index);
  void sortSamples();
  void addSurvival(HolderId holder, HolderHistory& history) const;
  /// Of the members in one dump that had come by the snapshot numbered `born`.
  Veterans veteransOf(HolderId holder, std::size_t seenIn, std::uint32_t born) const;
  void addBirths(HolderId holder, HolderHistory& history) const;

  const Series& series_;
  const Snapshot& snapshot_;
  const ShapeTree& tree_;
  const bool countsNativeBytes_;
  std::vector<Dump> dumps_;
  IdVector<AccountId, Account> accounts_;
  IdVector<HolderId, AccountId> accountOfHolder_;  ///< kNone for a part.
  std::unordered_map<std::uint64_t, AccountId> formerAccounts_;
  IdVector<ShapeId, AccountId> accountOfShape_;
  IdVector<HolderId, std::vector<ShapeId>> shapesByHolder_;
  /// Positions in History::objectSites.
  IdVector<AccountId, std::vector<std::uint32_t>> samples_;
  IdVector<SiteId, SiteWeights> siteWeights_;
};

}  // namespace gcdump
