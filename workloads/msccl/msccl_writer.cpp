#include "workloads/msccl/msccl_writer.h"

#include <algorithm>

#include <pugixml.hpp>

#include "core/limits.h"

namespace podsim::msccl {
namespace {

// The runtime's spellings, by Goal, by index into protocol_kinds and by Buffer.
constexpr std::array xml_goals{"allreduce", "allgather", "reduce_scatter", "alltoall", "broadcast", "reduce", "custom"};
constexpr std::array xml_protocols{"LL", "LL128", "Simple"};
constexpr std::array xml_buffers{"i", "o", "s"};

long long or_minus_one(std::optional<std::uint32_t> index) { return index ? static_cast<long long>(*index) : -1; }

void append_step(const ChunkAlgorithm& algorithm, StepIndex index, bool is_awaited, pugi::xml_node block) {
  const ChunkStep& step = algorithm.steps[index];
  pugi::xml_node node = block.append_child("step");
  node.append_attribute("s") = index - algorithm.block_of(index).first_step;
  node.append_attribute("type") = std::string(step.action->name).c_str();
  node.append_attribute("srcbuf") = xml_buffers.at(static_cast<std::size_t>(step.source.buffer));
  node.append_attribute("srcoff") = step.source.offset;
  node.append_attribute("dstbuf") = xml_buffers.at(static_cast<std::size_t>(step.target.buffer));
  node.append_attribute("dstoff") = step.target.offset;
  node.append_attribute("cnt") = step.count;
  const ThreadBlock* awaited = step.awaited ? &algorithm.block_of(*step.awaited) : nullptr;
  node.append_attribute("depid") = step.awaited ? std::int64_t{awaited->id} : -1;
  node.append_attribute("deps") = step.awaited ? std::int64_t{*step.awaited - awaited->first_step} : -1;
  node.append_attribute("hasdep") = is_awaited ? 1 : 0;
}

pugi::xml_node append_algo(const ChunkAlgorithm& algorithm, pugi::xml_document& document) {
  pugi::xml_node algo = document.append_child("algo");
  algo.append_attribute("name") = algorithm.name.c_str();
  algo.append_attribute("proto") = xml_protocols.at(algorithm.protocol);
  algo.append_attribute("nchannels") = std::ranges::max(algorithm.blocks, {}, &ThreadBlock::channel).channel + 1;
  algo.append_attribute("nchunksperloop") = algorithm.chunks;
  algo.append_attribute("ngpus") = algorithm.ranks();
  algo.append_attribute("coll") = xml_goals.at(static_cast<std::size_t>(algorithm.goal));
  algo.append_attribute("inplace") = algorithm.in_place ? 1 : 0;
  algo.append_attribute("outofplace") = algorithm.out_of_place ? 1 : 0;
  algo.append_attribute("minBytes") = 0;
  algo.append_attribute("maxBytes") = limits::buffer_bytes;
  return algo;
}

}  // namespace

void write_msccl(const ChunkAlgorithm& algorithm, std::ostream& out) {
  std::vector<bool> is_awaited(algorithm.steps.size());
  for (const ChunkStep& step : algorithm.steps) {
    if (step.awaited) is_awaited[*step.awaited] = true;
  }
  pugi::xml_document document;
  pugi::xml_node algo = append_algo(algorithm, document);
  std::vector<pugi::xml_node> gpus;
  for (std::uint32_t rank = 0; rank < algorithm.ranks(); ++rank) {
    pugi::xml_node gpu = gpus.emplace_back(algo.append_child("gpu"));
    gpu.append_attribute("id") = rank;
    gpu.append_attribute("i_chunks") = algorithm.lengths[rank][0];
    gpu.append_attribute("o_chunks") = algorithm.lengths[rank][1];
    gpu.append_attribute("s_chunks") = algorithm.lengths[rank][2];
  }
  for (const ThreadBlock& block : algorithm.blocks) {
    pugi::xml_node node = gpus[block.rank].append_child("tb");
    node.append_attribute("id") = block.id;
    node.append_attribute("send") = or_minus_one(block.send_to);
    node.append_attribute("recv") = or_minus_one(block.receive_from);
    node.append_attribute("chan") = block.channel;
    for (StepIndex step = block.first_step; step < block.end_step; ++step)
      append_step(algorithm, step, is_awaited[step], node);
  }
  // MSCCL's own parser is a minimal one, and its files have no XML declaration.
  document.save(out, "  ", pugi::format_indent | pugi::format_no_declaration);
}

}  // namespace podsim::msccl
