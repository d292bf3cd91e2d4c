// The evidence of a series: how a holder changed from dump to dump. Only the judge uses it.
#pragma once

#include "analyzer/verdict/ages.hpp"

namespace gcdump::evidence {

/// What the dumps of a series say together.
Verdict judgeCourse(const HolderHistory& history);
/// Whether a holder became heavy over three or more intervals, a third of that in the later half of them.
bool getsHeavier(const HolderHistory& history);

}  // namespace gcdump::evidence
