#include "workloads/msccl/msccl_file.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include <pugixml.hpp>

#include "collectives/library_parameters.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/limits.h"
#include "workloads/msccl/chunk_order.h"
#include "workloads/msccl/chunk_verifier.h"

namespace podsim::msccl {
namespace {

constexpr std::int64_t no_limit = std::numeric_limits<std::int32_t>::max();
constexpr auto most_chunks = static_cast<std::int64_t>(limits::verified_chunks);

/// Reads the elements of one XML file, and checks the range of each attribute.
class MscclReader {
 public:
  MscclReader(std::string_view text, const std::string& name) : text_(text) { algorithm_.file = name; }

  ChunkAlgorithm read() {
    pugi::xml_document document;
    if (const auto result = document.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
        !result)
      throw InputError("{}: is not valid XML: {}", place_of(result.offset), lower_case(result.description()));
    const std::vector<pugi::xml_node> roots = children(document, "algo");
    if (roots.size() > 1) refuse(roots[1], "is a second algorithm; a file holds one");
    const std::uint32_t ranks = read_algo(roots.at(0));
    const std::vector<pugi::xml_node> gpus = numbered(roots[0], "gpu", "id");
    if (gpus.size() != ranks) refuse(roots[0], fmt::format("has ngpus {}, but {} <gpu> elements", ranks, gpus.size()));
    algorithm_.lengths.resize(ranks);
    for (std::uint32_t rank = 0; rank < ranks; ++rank) read_gpu(gpus[rank], rank);
    return std::move(algorithm_);
  }

 private:
  std::string place_of(std::ptrdiff_t offset) const {
    return fmt::format("{}:{}", algorithm_.file, 1 + std::ranges::count(text_.substr(0, offset), '\n'));
  }

  [[noreturn]] void refuse(pugi::xml_node node, std::string_view what) const {
    throw InputError("{}: <{}> {}", place_of(node.offset_debug()),
                     printable(std::string_view(node.name()).substr(0, 40)), what);
  }

  /// Returns the child elements of `parent`, and refuses any that is not called `name`. So nothing nests deeper than
  /// the format's four levels.
  std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) const {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node child : parent) {
      if (child.type() != pugi::node_element) continue;
      if (child.name() != name) refuse(child, "does not belong here; MSCCL's XML nests <algo>, <gpu>, <tb> and <step>");
      found.push_back(child);
    }
    return found;
  }

  /// Returns the child elements sorted by `attribute`, which must number them from 0 without gaps.
  std::vector<pugi::xml_node> numbered(pugi::xml_node parent, std::string_view name, const char* attribute) const {
    const std::vector<pugi::xml_node> found = children(parent, name);
    std::vector<pugi::xml_node> ordered(found.size());
    for (const pugi::xml_node child : found) {
      const std::int64_t index = number(child, attribute, 0, std::ssize(found) - 1);
      if (!ordered[index].empty()) refuse(child, fmt::format("has {} {}, as an earlier one does", attribute, index));
      ordered[index] = child;
    }
    return ordered;
  }

  /// Reads an integer attribute from `least` to `most`. The attribute is required unless there is a `fallback`.
  std::int64_t number(pugi::xml_node node, const char* attribute, std::int64_t least, std::int64_t most,
                      std::optional<std::int64_t> fallback = std::nullopt) const {
    if (node.attribute(attribute).empty()) {
      if (!fallback) refuse(node, fmt::format("has no {}", attribute));
      return *fallback;
    }
    const std::string_view text = trim(node.attribute(attribute).value());
    std::int64_t value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec != std::errc() || result.ptr != text.data() + text.size() || value < least || value > most)
      refuse(node, fmt::format("has {} {}; it must be from {} to {}", attribute, quote(text), least, most));
    return value;
  }

  std::uint32_t count(pugi::xml_node node, const char* attribute, std::int64_t least, std::int64_t most,
                      std::optional<std::int64_t> fallback = std::nullopt) const {
    return static_cast<std::uint32_t>(number(node, attribute, least, most, fallback));
  }

  /// Reads an attribute that is an index below `end`. Returns nothing if it is -1 or absent.
  std::optional<std::uint32_t> index_or_none(pugi::xml_node node, const char* attribute, std::int64_t end) const {
    const std::int64_t index = number(node, attribute, -1, end - 1, -1);
    return index < 0 ? std::nullopt : std::optional(static_cast<std::uint32_t>(index));
  }

  std::size_t choice(pugi::xml_node node, const char* attribute, const Names& names, const char* fallback = "") const {
    const std::string_view text = trim(node.attribute(attribute).as_string(fallback));
    const auto index = find_name(text, names);
    if (!index) {
      refuse(node, fmt::format("has {} {}; it must be {}", attribute, quote(text),
                               list_choices({names.begin(), names.end()})));
    }
    return *index;
  }

  /// Reads the attributes of <algo>, and returns the number of ranks.
  std::uint32_t read_algo(pugi::xml_node algo) {
    constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
    Names protocols = names_of(protocol_kinds);
    protocols.resize(std::ranges::count(protocol_kinds, ProtocolFamily::chained, &ProtocolKind::family));
    const std::string_view name = trim(algo.attribute("name").value());
    algorithm_.name = name.empty() || !is_plain_text(name) ? "msccl" : name;
    algorithm_.goal = static_cast<Goal>(choice(algo, "coll", goal_names()));
    algorithm_.protocol = choice(algo, "proto", protocols, "simple");
    algorithm_.chunks = count(algo, "nchunksperloop", 1, most_chunks);
    algorithm_.in_place = number(algo, "inplace", 0, 1, 0) == 1;
    algorithm_.out_of_place = number(algo, "outofplace", 0, 1, 0) == 1 || !algorithm_.in_place;
    algorithm_.least = {static_cast<std::uint64_t>(number(algo, "minBytes", 0, largest, 0))};
    if (const std::int64_t most = number(algo, "maxBytes", 0, largest, 0); most > 0)
      algorithm_.most = {static_cast<std::uint64_t>(most)};
    channels_ = count(algo, "nchannels", 0, no_limit, no_limit);
    return count(algo, "ngpus", 1, limits::ranks);
  }

  void read_gpu(pugi::xml_node gpu, std::uint32_t rank) {
    algorithm_.lengths[rank] = {count(gpu, "i_chunks", 0, most_chunks, 0), count(gpu, "o_chunks", 0, most_chunks, 0),
                                count(gpu, "s_chunks", 0, most_chunks, 0)};
    const std::size_t first_block = algorithm_.blocks.size();
    const std::size_t first_step = algorithm_.steps.size();
    std::vector<pugi::xml_node> steps;
    for (const pugi::xml_node tb : numbered(gpu, "tb", "id")) {
      ThreadBlock block{rank,
                        count(tb, "id", 0, no_limit),
                        index_or_none(tb, "send", algorithm_.ranks()),
                        index_or_none(tb, "recv", algorithm_.ranks()),
                        count(tb, "chan", 0, no_limit, 0),
                        static_cast<StepIndex>(algorithm_.steps.size())};
      if (block.send_to == rank || block.receive_from == rank)
        refuse(tb, fmt::format("has its own rank, {}, as a peer; use cpy steps", rank));
      if (block.channel >= channels_ && algorithm_.warnings.empty())
        algorithm_.warnings.push_back(fmt::format("rank {}, block {} uses channel {}, but nchannels is {}", rank,
                                                  block.id, block.channel, channels_));
      for (const pugi::xml_node step : numbered(tb, "step", "s"))
        algorithm_.steps.push_back(read_step(steps.emplace_back(step)));
      block.end_step = static_cast<StepIndex>(algorithm_.steps.size());
      algorithm_.blocks.push_back(block);
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const auto awaited = read_wait(steps[index], std::span(algorithm_.blocks).subspan(first_block));
      algorithm_.steps[first_step + index].awaited = awaited;
      if (awaited && number(steps[*awaited - first_step], "hasdep", 0, 1, 1) == 0 && algorithm_.warnings.empty()) {
        algorithm_.warnings.push_back(
            fmt::format("{} is waited for but has hasdep 0, so MSCCL itself may hang", algorithm_.describe(*awaited)));
      }
    }
  }

  ChunkStep read_step(pugi::xml_node node) const {
    static const Names types = names_of(actions);
    static const Names buffers{"i", "o", "s"};
    if (algorithm_.steps.size() == limits::transfers)
      refuse(node, fmt::format("is past the limit of {} steps", format_count(limits::transfers)));
    children(node, "");
    const Action& action = actions.at(choice(node, "type", types));
    const auto place = [&](const char* buffer, const char* offset) {
      return ChunkAddress{static_cast<Buffer>(choice(node, buffer, buffers)),
                          number(node, offset, -no_limit, no_limit)};
    };
    ChunkStep step{&action, static_cast<std::uint32_t>(algorithm_.blocks.size())};
    if (action.reads_source) step.source = place("srcbuf", "srcoff");
    if (action.writes) step.target = place("dstbuf", "dstoff");
    if (action.reads_source || action.receives) step.count = count(node, "cnt", 0, most_chunks, 1);
    return step;
  }

  std::optional<StepIndex> read_wait(pugi::xml_node step, std::span<const ThreadBlock> blocks) const {
    const auto id = index_or_none(step, "depid", std::ssize(blocks));
    if (!id) return std::nullopt;
    const ThreadBlock& block = blocks[*id];
    const std::uint32_t index = count(step, "deps", 0, no_limit);
    if (index >= block.end_step - block.first_step) {
      refuse(step, fmt::format("of rank {} waits for step {} of block {}, which has {} steps", block.rank, index, *id,
                               block.end_step - block.first_step));
    }
    return block.first_step + index;
  }

  std::string_view text_;
  std::uint32_t channels_ = 0;
  ChunkAlgorithm algorithm_;
};

}  // namespace

ChunkAlgorithm parse_msccl(std::string_view text, const std::string& name) {
  ChunkAlgorithm algorithm = MscclReader(text, name).read();
  at_place(name, [&] {
    order_steps(algorithm);
    verify(algorithm);
  });
  algorithm.checksum = checksum(text);
  return algorithm;
}

}  // namespace podsim::msccl
