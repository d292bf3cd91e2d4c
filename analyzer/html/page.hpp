#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace gcdump {

/// One self-contained HTML file that shows `data`, which has a shape from page/src/data.d.ts.
std::string pageShowing(nlohmann::json data);

/// A list that takes items, most important first, until they fill their share of the page.
class BoundedList {
 public:
  explicit BoundedList(std::size_t maxBytes) : room_(maxBytes) {}

  /// Returns false, now and from then on, if there is no room.
  bool add(nlohmann::json item);
  const nlohmann::json& items() const { return items_; }

 private:
  std::size_t room_;
  nlohmann::json items_ = nlohmann::json::array();
};

}  // namespace gcdump
