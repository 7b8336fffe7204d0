#include "settings/graphs/node_link.h"

#include <set>

#include <nlohmann/json.hpp>

#include "core/error.h"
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
    if (is_in_list() && !lists_.insert(section_ == "nodes").second)
      throw InputError("is a second list of {}; give one", section_ == "nodes" ? "nodes" : "links");
    if (is_in_list() && section_ != "nodes") links_key = section_;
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

  bool has_both_lists() const { return lists_.size() == 2; }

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
    if (!is_in_list()) return true;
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
      record_ = section_ == "nodes" ? &records.add_node(records.nodes.size()) : &records.add_link(records.links.size());
    }
    if (depth_ == in_record + 1 && GraphRecord::uses(attribute_))
      throw InputError("'{}' must be a single value, not a list or an object", attribute_);
    return true;
  }

  bool close() {
    if (--depth_ == in_list) record_ = nullptr;
    return true;
  }

  int depth_ = 0;
  std::string section_;
  std::string attribute_;
  std::set<bool> lists_;  // the lists met so far: true for the nodes, and false for the links
  GraphRecord* record_ = nullptr;
};

}  // namespace

ImportedGraph parse_node_link(std::string_view text, const std::string& name) {
  Collector collector;
  try {
    Json::sax_parse(text, &collector, Json::input_format_t::json, true, true);
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", name, collector.place(), error.what());
  }
  if (!collector.has_both_lists()) {
    throw InputError("{}: a system in JSON needs the lists 'nodes' and 'links', as `podsim topology --export` writes",
                     name);
  }
  return graph_of(
      collector.records, name, [&](std::size_t index) { return fmt::format("{}: nodes[{}]", name, index); },
      [&](std::size_t index) { return fmt::format("{}: {}[{}]", name, collector.links_key, index); });
}

}  // namespace podsim
