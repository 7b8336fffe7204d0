// Which chips' NICs carry a connection between two domains of a generated fabric.
//
// In a rail-only wiring a *tray* is a run of chips with one on each rail. A connection takes its receiver's rail, from
// the chip of the sender's tray that is on it. If either tray has no NIC on that rail, it takes another that both have.
// In other wirings a chip uses its own NIC unless that is dead. The chips with dead NICs in a domain are then dealt to
// its other chips in turn. A dead NIC counts as absent only with `scale_out.relay`.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// The two chips between which a connection crosses the scale-out network.
struct NicPair {
  Chip exit = 0;   // in the sender's domain
  Chip entry = 0;  // in the receiver's domain
};

/// The choice of NICs in one state of a fabric.
class RelayChoice {
 public:
  explicit RelayChoice(const Fabric& fabric);

  /// Throws a CutOff error if two trays have no rail in common.
  NicPair between(Chip from, Chip to) const;

  /// Among senders with one key and receivers with one key, the exit depends only on the sender, and the entry only on
  /// the receiver.
  std::uint32_t sender_key(Chip chip) const { return rails_ == 1 ? 0 : class_of_tray_[chip / rails_]; }
  std::pair<std::uint32_t, std::uint32_t> receiver_key(Chip chip) const { return {sender_key(chip), chip % rails_}; }

 private:
  void classify_trays(const std::vector<bool>& has_nic);
  void deal_stand_ins(const std::vector<bool>& has_nic, std::uint32_t domain_chips);

  std::uint32_t rails_;                            // 1 unless the wiring is rail-only
  std::vector<std::uint32_t> class_of_tray_;       // trays of one class have NICs on the same rails
  std::vector<std::vector<bool>> rails_of_class_;  // whether each class has a NIC on each rail
  std::vector<Chip> stand_in_;                     // without rail-only wiring, the chip whose NIC each chip uses
};

}  // namespace podsim
