#include "core/pipeline/yaml.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <rql/names.hpp>

namespace rql::pipeline::yaml {
namespace {

[[noreturn]] void refuse_form(const Node& node, std::string_view expected) {
  const std::string found = node.form == Node::Form::scalar    ? fmt::format("'{}'", abridged(node.text))
                            : node.form == Node::Form::list    ? "a list"
                            : node.form == Node::Form::mapping ? "a mapping"
                                                               : "nothing";
  node.refuse(fmt::format("expected {}, but found {}", expected, found));
}

} // namespace

const std::string& Node::scalar(std::string_view what) const {
  if (form != Form::scalar) refuse_form(*this, what);
  return text;
}

bool Node::flag() const {
  const std::optional<bool> value = to_flag(text);
  if (!value) refuse_form(*this, "true or false");
  return *value;
}

std::span<const Node> Node::items() const {
  if (form != Form::list && form != Form::empty) refuse_form(*this, "a list, with '- ' before each item");
  return children;
}

std::vector<Node::Entry> Node::entries() const {
  if (form != Form::mapping && form != Form::empty) refuse_form(*this, "a mapping of the form 'key: value'");
  std::vector<Entry> result;
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
    const Node& key = children[i];
    if (!seen.insert(key.scalar("a key")).second) key.refuse(fmt::format("'{}' is given twice", abridged(key.text)));
    result.push_back({key, children[i + 1]});
  }
  return result;
}

void Node::allow_only(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, value] : entries()) {
    if (std::ranges::find(keys, key.text) != keys.end()) continue;
    std::vector<std::string> help = did_you_mean(key.text, keys);
    if (help.empty()) help.push_back(fmt::format("the keys here are: {}", fmt::join(keys, ", ")));
    key.refuse(fmt::format("unknown key '{}'", abridged(key.text)), std::move(help));
  }
}

const Node* Node::find(std::string_view key) const {
  for (std::size_t i = 0; form == Form::mapping && i + 1 < children.size(); i += 2)
    if (children[i].text == key) return &children[i + 1];
  return nullptr;
}

void Node::refuse(std::string message, std::vector<std::string> help) const {
  throw Error(Fault::configuration, std::move(message), place, std::move(help));
}

std::optional<bool> to_flag(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "on" || word == "yes") return true;
  if (word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

} // namespace rql::pipeline::yaml
