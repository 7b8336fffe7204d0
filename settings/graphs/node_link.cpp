#include "settings/graphs/node_link.h"

#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/json.h"
#include "core/limits.h"
#include "core/names.h"
#include "settings/graphs/graph_records.h"

namespace podsim {
namespace {

using Json = nlohmann::json;

/// Takes the records as the parser meets them, since a large graph's whole tree would take ten times its text.
class Collector final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return depth_ == in_record || scalar("null"); }
  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return scalar(text); }
  bool string(string_t& text) override { return scalar(text); }
  bool binary(binary_t& /*bytes*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& text) override {
    if (depth_ == in_record) attribute_ = text;
    if (depth_ != in_root) return true;
    section_ = text;
    if (is_in_list() && !lists_.insert(section_).second) throw InputError("is a second list of {}; give one", section_);
    if (is_in_list() && section_ != "nodes" && links_key.empty()) links_key = section_;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view reason = error.what();
    section_.clear();
    throw InputError("is not valid JSON: {}", printable(reason.substr(reason.find("] ") + 2, 300)));
  }

  /// Returns what to put after the file's name in a message.
  std::string place() const {
    if (!is_in_list()) return "";
    return record_ == nullptr ? ": " + section_ : fmt::format(": {}[{}]", section_, record_->where());
  }

  bool has_both_lists() const { return lists_.contains("nodes") && !links_key.empty(); }

  /// An export lists its links under both names, since NetworkX reads only one, and which depends on its version.
  bool copies_differ() const { return lists_.size() == 3 && copy_.links != records.links; }

  GraphRecords records;
  std::string links_key;  // NetworkX calls them "edges" from version 3.4

 private:
  static constexpr int in_root = 1;
  static constexpr int in_list = 2;
  static constexpr int in_record = 3;

  bool is_in_list() const { return section_ == "nodes" || section_ == "links" || section_ == "edges"; }

  bool scalar(std::string_view text) {
    if (depth_ == in_root && section_ == "directed" && text != "false")
      throw InputError("the graph is directed; give each cable once, with \"directed\": false");
    if (depth_ == in_root && section_ == "format_version" && text != "1" && text != "1.0")
      throw InputError("format_version is {}, but this podsim reads 1; upgrade podsim", quote(text));
    if (depth_ == in_root && section_ == "multigraph")
      records.parallel = text == "false" ? ParallelLinks::impossible : ParallelLinks::declared;
    if (!is_in_list()) return true;
    if (!tuple_.empty()) tuple_ += fmt::format("{}{}", tuple_.ends_with('(') ? "" : ", ", text);
    if (depth_ < in_record) throw InputError("has the value {}; it must be a list of objects", quote(text));
    if (depth_ == in_record) record_->set(attribute_, text);
    return true;
  }

  bool open(bool is_object) {
    if (++depth_ > limits::nesting) throw InputError("is past the limit of {} levels of nesting", limits::nesting);
    if (depth_ == in_root && !is_object) throw InputError("is a list; a graph is an object with 'nodes' and 'links'");
    if (!is_in_list()) return true;
    if (depth_ <= in_record && is_object != (depth_ == in_record)) throw InputError("must be a list of objects");
    if (depth_ == in_record) {
      GraphRecords& own = section_ == "nodes" || section_ == links_key ? records : copy_;
      record_ = section_ == "nodes" ? &own.add_node(own.nodes.size()) : &own.add_link(own.links.size());
    }
    if (depth_ <= in_record || !GraphRecord::uses(attribute_)) return true;
    if (is_object || (attribute_ != "id" && attribute_ != "source" && attribute_ != "target"))
      throw InputError("'{}' must be a single value, not a list or an object", attribute_);
    tuple_ += tuple_.empty() || tuple_.ends_with('(') ? "(" : ", (";
    return true;
  }

  bool close() {
    if (--depth_ == in_list) record_ = nullptr;
    if (tuple_.empty()) return true;
    tuple_ += ')';
    if (depth_ == in_record) record_->set(attribute_, std::exchange(tuple_, {}));
    return true;
  }

  int depth_ = 0;
  std::string section_;
  std::string attribute_;
  std::set<std::string> lists_;  // the names of the lists met so far
  std::string tuple_;            // the id being read if it is a list, which is how NetworkX writes a tuple: "(0, 1)"
  GraphRecords copy_;            // the links under their second name
  GraphRecord* record_ = nullptr;
};

}  // namespace

ImportedGraph parse_node_link(std::string_view text, const std::string& name) {
  Collector collector;
  try {
    const bool has_constants = text.find("NaN") != std::string::npos || text.find("Infinity") != std::string::npos;
    const std::string plain = has_constants ? without_python_constants(text) : "";
    Json::sax_parse(has_constants ? plain : text, &collector, Json::input_format_t::json, true, true);
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", name, collector.place(), error.what());
  }
  if (!collector.has_both_lists()) {
    throw InputError("{}: a system in JSON needs the lists 'nodes' and 'links', as `podsim topology --export` writes",
                     name);
  }
  if (collector.copies_differ())
    throw InputError("{}: its 'links' and 'edges' are two names for one list, but they differ; keep one", name);
  return graph_of(
      collector.records, name, [&](std::size_t index) { return fmt::format("{}: nodes[{}]", name, index); },
      [&](std::size_t index) { return fmt::format("{}: {}[{}]", name, collector.links_key, index); });
}

}  // namespace podsim
