// The page with its script and styles, as the build bundles it from page/. A report's JSON goes in between.
#pragma once

#include <string_view>

namespace gcdump {

extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

}  // namespace gcdump
