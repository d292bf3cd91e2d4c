// Tells which suspects are one bug.
#pragma once

#include <set>

#include "analyzer/findings/inquiry.hpp"

namespace gcdump {

/// The accounts that most of the suspect's members lie below, with their owners.
std::set<AccountId> accountsAbove(const Inquiry& inquiry, const Suspect& suspect);

/// Holders that lie inside each other, share their members or have one name are one bug. Returns the head of
/// each, with the others as its followers.
std::vector<Suspect> joinBugs(const Inquiry& inquiry, std::vector<Suspect> suspects);

/// One call of the program's may fill several tables in a library. Of described suspects, this makes those a
/// part of the first leak that has the same allocating line.
void joinByLine(std::vector<Suspect>& suspects);

}  // namespace gcdump
