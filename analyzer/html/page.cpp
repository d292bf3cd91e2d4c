#include "analyzer/html/page.hpp"

#include "analyzer/html/page_text.hpp"
#include "analyzer/text/escape.hpp"

namespace gcdump {
namespace {

/// Generic types' names can be of any length.
constexpr std::size_t kMaxTextBytes = 2000;

void makePrintable(nlohmann::json& value) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    value = text.size() <= kMaxTextBytes ? printable(text) : printable(text.substr(0, kMaxTextBytes)) + "…";
  } else if (value.is_structured()) {
    for (nlohmann::json& member : value) makePrintable(member);
  }
}

/// Only a '<' can end a script element early, and JSON has another spelling for it.
std::string scriptSafeJson(nlohmann::json data) {
  makePrintable(data);
  std::string safe;
  for (const char character : data.dump()) {
    if (character == '<') {
      safe += "\\u003c";
    } else {
      safe += character;
    }
  }
  return safe;
}

}  // namespace

std::string pageShowing(nlohmann::json data) {
  return std::string(kPageBeforeData).append(scriptSafeJson(std::move(data))).append(kPageAfterData);
}

bool BoundedList::add(nlohmann::json item) {
  const std::size_t size = scriptSafeJson(item).size() + 1;
  if (size > room_) {
    room_ = 0;
    return false;
  }
  room_ -= size;
  items_.push_back(std::move(item));
  return true;
}

}  // namespace gcdump
