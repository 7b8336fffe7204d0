#include "topology/routing/relay_choice.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <boost/container/small_vector.hpp>

#include "topology/cut_off.h"

namespace podsim {

RelayChoice::RelayChoice(const Fabric& fabric) : rails_(fabric.blueprint().scale_out.value().networks) {
  const std::uint32_t planes = fabric.blueprint().built_planes();
  std::vector<bool> has_nic(fabric.chips(), !fabric.blueprint().hardware.scale_out.value().relay);
  for (Chip chip = 0; chip < fabric.chips(); ++chip) {
    for (std::uint32_t plane = 0; plane < planes; ++plane) {
      if (fabric.capacity(fabric.nic_of(chip, plane)) > 0) has_nic[chip] = true;
    }
  }
  if (rails_ > 1) {
    classify_trays(has_nic);
  } else {
    deal_stand_ins(has_nic, fabric.blueprint().domain_chips);
  }
}

void RelayChoice::classify_trays(const std::vector<bool>& has_nic) {
  std::map<std::vector<bool>, std::uint32_t> classes;
  for (Chip first = 0; first < has_nic.size(); first += rails_) {
    std::vector<bool> rails(rails_);
    for (std::uint32_t rail = 0; rail < rails_ && first + rail < has_nic.size(); ++rail)
      rails[rail] = has_nic[first + rail];
    const auto found = classes.try_emplace(rails, static_cast<std::uint32_t>(classes.size()));
    if (found.second) rails_of_class_.push_back(std::move(rails));
    class_of_tray_.push_back(found.first->second);
  }
}

/// A domain with no live NIC keeps its dead ones, so that the scale-out network reports the cut.
void RelayChoice::deal_stand_ins(const std::vector<bool>& has_nic, std::uint32_t domain_chips) {
  const auto chips = static_cast<Chip>(has_nic.size());
  stand_in_.resize(chips);
  std::iota(stand_in_.begin(), stand_in_.end(), 0);
  for (Chip first = 0; first < chips; first += domain_chips) {
    std::vector<Chip> live;
    std::vector<Chip> dead;
    for (Chip chip = first; chip < std::min(first + domain_chips, chips); ++chip)
      (has_nic[chip] ? live : dead).push_back(chip);
    for (std::size_t turn = 0; turn < dead.size() && !live.empty(); ++turn)
      stand_in_[dead[turn]] = live[turn % live.size()];
  }
}

NicPair RelayChoice::between(Chip from, Chip to) const {
  if (rails_ == 1) return {stand_in_[from], stand_in_[to]};
  const auto is_common = [&](std::uint32_t rail) {
    return rails_of_class_[sender_key(from)][rail] && rails_of_class_[sender_key(to)][rail];
  };
  std::uint32_t rail = to % rails_;
  if (!is_common(rail)) {
    boost::container::small_vector<std::uint32_t, 16> common;
    for (std::uint32_t other = 0; other < rails_; ++other) {
      if (is_common(other)) common.push_back(other);
    }
    if (common.empty()) throw CutOff("dead scale-out links cut chip{} off from chip{} on every rail", from, to);
    rail = common[rail % common.size()];
  }
  return {from - from % rails_ + rail, to - to % rails_ + rail};
}

}  // namespace podsim
