#include "settings/graphs/link_list.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/names.h"
#include "core/quantity.h"
#include "settings/graphs/graph_records.h"

namespace podsim {
namespace {

constexpr std::size_t link_fields = 5;
constexpr std::string_view link_form = "a link is `node node rate delay loss`, such as `0 8 400Gbps 0.001ms 0`";

bool is_whole_number(std::string_view word) { return word.find_first_not_of("0123456789") == std::string_view::npos; }

/// Reads words one at a time, each with its line. A comment runs from # to the end of its line.
class Words {
 public:
  explicit Words(std::string_view text) : text_(text) { next_line(); }

  bool at_end() const { return words_.empty(); }
  bool at_start_of_line() const { return taken_ == 0; }
  std::size_t line() const { return line_; }
  /// Returns the words that are left on the current line.
  std::span<const std::string_view> rest() const { return std::span(words_).subspan(taken_); }

  std::string_view take() {
    const std::string_view word = words_.at(taken_++);
    if (taken_ == words_.size()) next_line();
    return word;
  }

  void next_line() {
    constexpr std::string_view spaces = " \t\r\v\f";
    constexpr std::size_t most_words = most_graph_nodes + link_fields * most_graph_links + 6;
    words_.clear();
    taken_ = 0;
    for (; words_.empty() && !text_.empty(); ++line_) {
      std::string_view line = text_.substr(0, text_.find('\n'));
      text_.remove_prefix(std::min(line.size() + 1, text_.size()));
      line = line.substr(0, line.find('#'));
      for (std::size_t start = line.find_first_not_of(spaces); start < line.size() && words_.size() < most_words;) {
        const std::size_t end = line.find_first_of(spaces, start);
        words_.push_back(line.substr(start, end - start));
        start = line.find_first_not_of(spaces, end);
      }
    }
  }

 private:
  std::string_view text_;
  std::vector<std::string_view> words_;
  std::size_t taken_ = 0;
  std::size_t line_ = 0;
};

/// The counts that the first line declares.
struct Header {
  std::uint32_t nodes = 0;
  std::uint32_t server_switches = 0;  // the NVSwitches, which are listed first
  std::uint32_t switches = 0;         // all switches, the NVSwitches included
  std::uint32_t links = 0;
};

std::uint32_t parse_declared(std::string_view word, std::string_view what, std::uint32_t most) {
  const std::uint64_t count = at_place(what, [&] { return parse_count(word); });
  if (count > most) throw InputError("{} {} are past the limit of {}", format_count(count), what, format_count(most));
  return static_cast<std::uint32_t>(count);
}

Header parse_header(std::span<const std::string_view> words) {
  const bool is_simai = words.size() == 6;
  if (words.size() != 3 && !is_simai) {
    throw InputError(
        "the header has {} field{}; podsim reads HPCC's 3 (nodes, switches, links) and SimAI's 6 (nodes, GPUs per "
        "server, NVSwitches, other switches, links, GPU name), but no fork's",
        words.size(), words.size() == 1 ? "" : "s");
  }
  Header header{parse_declared(words[0], "nodes", most_graph_nodes)};
  if (is_simai) {
    parse_declared(words[1], "GPUs per server", most_graph_nodes);
    header.server_switches = parse_declared(words[2], "NVSwitches", most_graph_nodes);
  }
  header.switches = header.server_switches + parse_declared(words[is_simai ? 3 : 1], "switches", most_graph_nodes);
  header.links = parse_declared(words[is_simai ? 4 : 2], "links", most_graph_links);
  if (header.switches >= header.nodes) {
    throw InputError("the header declares {} switches among {} nodes; at least one node must be an endpoint",
                     header.switches, header.nodes);
  }
  return header;
}

/// ns-3 writes kilobits with a small k.
Bandwidth parse_rate(std::string_view word) {
  std::string text(word);
  if (text.ends_with("kbps") || text.ends_with("kb/s")) text[text.size() - 4] = 'K';
  return checked_rate(parse_bandwidth(text), word);
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& name) : words_(text), name_(name) {}

  GraphDraft read() {
    if (words_.at_end()) throw InputError("{}: is empty; a link list begins with its counts", name_);
    header_ = at_place(place(), [&] { return parse_header(words_.rest()); });
    words_.next_line();
    try {
      read_nodes();
      while (draft_.links.size() < header_.links && !words_.at_end()) read_link();
    } catch (const InputError&) {
      if (likely_cause_.empty()) throw;
      throw InputError("{}", likely_cause_);
    }
    if (draft_.links.size() < header_.links) {
      if (!likely_cause_.empty()) throw InputError("{}", likely_cause_);
      throw InputError("{}: the header declares {} links, but only {} follow", name_, header_.links,
                       draft_.links.size());
    }
    note_what_follows();
    if (lossy_ > 0) {
      draft_.warnings.push_back(fmt::format("{} of its links {} a loss rate, which is not modelled; no packet is lost",
                                            lossy_, lossy_ == 1 ? "has" : "have"));
    }
    return std::move(draft_);
  }

 private:
  std::string place() const { return fmt::format("{}:{}", name_, words_.line()); }

  /// Line breaks mean nothing in this format. But if it cannot be read, the first odd line is the likely cause.
  void note_likely_cause(const std::string& what) {
    if (likely_cause_.empty()) likely_cause_ = fmt::format("{}: {}", place(), what);
  }

  template <typename Parse>
  auto take(const Parse& parse) {
    if (words_.at_end()) throw InputError("{}: the file ends too soon", place());
    const std::size_t line = words_.line();
    try {
      return parse(words_.take());
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", name_, line, error.what());
    }
  }

  std::uint32_t parse_id(std::string_view word) const {
    if (!is_whole_number(word) || word.size() > 18 || parse_count(word) >= header_.nodes) {
      throw InputError("{} is not a node; the header's {} nodes are numbered from 0 to {}", quote(word), header_.nodes,
                       header_.nodes - 1);
    }
    return static_cast<std::uint32_t>(parse_count(word));
  }

  void note_switch_count() {
    std::size_t listed = 0;
    for (Words ahead = words_; !ahead.at_end() && std::ranges::all_of(ahead.rest(), is_whole_number); ahead.next_line())
      listed += ahead.rest().size();
    if (listed != header_.switches)
      note_likely_cause(fmt::format("the header declares {} switches, but {} are listed", header_.switches, listed));
  }

  void read_nodes() {
    note_switch_count();
    constexpr std::uint32_t unlisted = ~0U;
    indices_.assign(header_.nodes, unlisted);
    const auto add = [&](std::uint32_t id, std::string_view role) {
      indices_[id] = static_cast<std::uint32_t>(draft_.nodes.size());
      draft_.nodes.push_back({std::to_string(id), std::string(role), false});
    };
    while (draft_.nodes.size() < header_.switches) {
      take([&](std::string_view word) {
        const std::uint32_t id = parse_id(word);
        if (indices_[id] != unlisted) throw InputError("switch {} is listed twice; list each once", id);
        add(id, "switch");
      });
    }
    for (std::uint32_t id = 0; id < header_.nodes; ++id) {
      if (indices_[id] == unlisted) add(id, chip_role);
    }
  }

  void read_link() {
    if (const std::size_t fields = words_.rest().size(); words_.at_start_of_line() && fields % link_fields != 0)
      note_likely_cause(fmt::format("has {} field{}; {}", fields, fields == 1 ? "" : "s", link_form));
    const std::uint32_t one = take([&](std::string_view word) { return parse_id(word); });
    const std::uint32_t other = take([&](std::string_view word) {
      if (parse_id(word) == one) throw InputError("links node {} to itself; a link joins two nodes", one);
      return parse_id(word);
    });
    const Bandwidth rate = take(parse_rate);
    const Time delay = take([](std::string_view word) { return checked_latency(parse_time(word).seconds(), word); });
    take([&](std::string_view word) {
      const double loss = parse_number(word);
      if (loss > 1) throw InputError("the loss rate {} is not between 0 and 1", quote(word));
      lossy_ += loss > 0 ? 1 : 0;
    });
    const bool in_server = std::min(indices_[one], indices_[other]) < header_.server_switches;
    draft_.links.push_back({indices_[one], indices_[other], rate, delay, in_server ? Tier::scale_up : Tier::scale_out});
  }

  void note_what_follows() {
    const std::size_t first_line = words_.line();
    const bool has_more = !words_.at_end();
    std::size_t more = 0;
    for (; !words_.at_end(); words_.next_line()) {
      const auto rest = words_.rest();
      if (rest.size() > 2 && is_whole_number(rest[0]) && is_whole_number(rest[1]))
        more += ceil_div(rest.size(), link_fields);
    }
    if (more > 0) {
      draft_.warnings.push_back(
          fmt::format("the header declares {0} links, but {1} follow; as in ns-3, only the first {0} are used",
                      header_.links, header_.links + more));
    } else if (has_more) {
      draft_.warnings.push_back(fmt::format("the text from line {} on, after the last link, is ignored", first_line));
    }
  }

  Words words_;
  const std::string& name_;
  Header header_;
  GraphDraft draft_;
  std::vector<std::uint32_t> indices_;  // the draft's index for each node id of the file
  std::size_t lossy_ = 0;               // the links that have a loss rate
  std::string likely_cause_;
};

}  // namespace

ImportedGraph parse_link_list(std::string_view text, const std::string& name) {
  GraphDraft draft = Reader(text, name).read();
  drop_repeated_links(draft, ParallelLinks::impossible);
  return finish_graph(std::move(draft), name);
}

}  // namespace podsim
