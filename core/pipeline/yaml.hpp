// A YAML document as a small tree whose nodes know their places. yaml-cpp does the parsing, behind this header.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::pipeline::yaml {

/// Asking a node for what it is not throws Error(Fault::configuration). An empty one passes for a list or a mapping.
struct Node {
  enum class Form { empty, scalar, list, mapping };
  struct Entry;

  Form form = Form::empty;
  Place place = {};
  std::string text = {};
  /// A list's items, or a mapping's keys and values in turn.
  std::vector<Node> children = {};

  /// `what` names the expected thing in a message, as in "a path".
  const std::string& scalar(std::string_view what) const;
  bool flag() const;
  std::span<const Node> items() const;
  /// The keys are distinct scalars.
  std::vector<Entry> entries() const;

  /// Refuses a mapping with any other key.
  void allow_only(const std::vector<std::string_view>& keys) const;
  /// Null if the mapping lacks the key.
  const Node* find(std::string_view key) const;

  [[noreturn]] void refuse(std::string message, std::vector<std::string> help = {}) const;
};

struct Node::Entry {
  const Node& key;
  const Node& value;
};

/// Reads the file's one document. Aliases are expanded, within a limit on the size of the tree.
Node parse(const SourceText& file);

/// true, on or yes; false, off or no; in any letter case.
std::optional<bool> to_flag(std::string_view text);

} // namespace rql::pipeline::yaml
