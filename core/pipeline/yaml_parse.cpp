// Builds the tree from yaml-cpp's events, so that aliases are counted as they expand and a second document is noticed.
#include <algorithm>
#include <map>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "core/base/limits.hpp"
#include "core/pipeline/yaml.hpp"

namespace rql::pipeline::yaml {
namespace {

constexpr std::size_t deepest = 16;

class TreeBuilder final : public YAML::EventHandler {
public:
  explicit TreeBuilder(const SourceText& file) : file_(file), top_{.place = {file.name}} {}

  Node take() { return std::move(top_); }

  Place place(const YAML::Mark& mark, std::size_t size = 1) {
    if (mark.is_null()) return {file_.name};
    // yaml-cpp decodes UTF-16, whose bytes make no excerpt, and does not count a byte order mark.
    if (is_wide_) return {file_.name, mark.line + 1, mark.column + 1};
    const std::size_t offset = mark.pos + (file_.text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    if (offset < cursor_.offset) cursor_ = {};
    return file_.place({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)}, cursor_);
  }

private:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  struct Open {
    Node node;
    Anchor anchor;
    std::int64_t spent_before;
  };
  struct Anchored {
    Node node;
    std::int64_t cost;
  };

  void OnDocumentStart(const Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const Mark& mark, Anchor anchor) override {
    // The mark of a missing value is that of whatever follows, so its key is the better place.
    const bool has_key =
        !open_.empty() && open_.back().node.form == Node::Form::mapping && open_.back().node.children.size() % 2 == 1;
    open({.place = has_key ? open_.back().node.children.back().place : place(mark)}, anchor);
    close();
  }
  void OnScalar(const Mark& mark, const std::string&, Anchor anchor, const std::string& text) override {
    open({Node::Form::scalar, place(mark, text.size()), text}, anchor);
    close();
  }
  void OnAlias(const Mark& mark, Anchor anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Error(Fault::configuration, "an alias lies within what it names", place(mark));
    spend(found->second.cost, place(mark));
    add(found->second.node);
  }
  void OnSequenceStart(const Mark& mark, const std::string&, Anchor anchor, YAML::EmitterStyle::value) override {
    open({Node::Form::list, place(mark)}, anchor);
  }
  void OnMapStart(const Mark& mark, const std::string&, Anchor anchor, YAML::EmitterStyle::value) override {
    open({Node::Form::mapping, place(mark)}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void open(Node node, Anchor anchor) {
    if (open_.size() == deepest) node.refuse(fmt::format("the manifest is nested more than {} deep", deepest));
    if (node.text.find('\0') != std::string::npos) node.refuse("the manifest holds a NUL character");
    open_.push_back({std::move(node), anchor, spent_});
    // Long text counts as several values, since each alias copies it.
    spend(1 + std::ssize(open_.back().node.text) / 1024, open_.back().node.place);
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = {done.node, spent_ - done.spent_before};
    add(std::move(done.node));
  }

  void add(Node node) {
    if (!open_.empty()) return open_.back().node.children.push_back(std::move(node));
    if (node.form == Node::Form::empty) return;
    if (top_.form != Node::Form::empty) node.refuse("a manifest is one YAML document, and a second begins here");
    top_ = std::move(node);
  }

  void spend(std::int64_t values, const Place& where) {
    spent_ += values;
    if (spent_ > limits::manifest_values)
      throw Error(Fault::configuration,
                  fmt::format("the manifest holds more than the limit of {} values", limits::manifest_values), where);
  }

  const SourceText& file_;
  bool is_wide_ = file_.text.find('\0') != std::string::npos;
  SourceText::Cursor cursor_;
  Node top_;
  std::vector<Open> open_;
  std::map<Anchor, Anchored> anchors_;
  std::int64_t spent_ = 0;
};

/// YAML ends a line at a lone carriage return too, but yaml-cpp would let a comment run on over it.
std::string with_line_feeds(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

/// Invisible causes of a syntax error, which yaml-cpp reports only by their effects.
std::vector<std::string> likely_causes(const std::string& text) {
  std::vector<std::string> help;
  if (text.find("\n\t") != std::string::npos) help.emplace_back("a line is indented with a tab; YAML needs spaces");
  if (text.find("\xC2\xA0") != std::string::npos)
    help.emplace_back("the file holds a no-break space (U+00A0), which YAML does not take for a space");
  return help;
}

} // namespace

Node parse(const SourceText& file) {
  TreeBuilder builder(file);
  std::istringstream input(with_line_feeds(file.text));
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw Error(Fault::configuration, "the manifest is not valid YAML: " + abridged(error.msg),
                builder.place(error.mark), likely_causes(file.text));
  }
  return builder.take();
}

} // namespace rql::pipeline::yaml
