"""The values of the presets and network profiles that scripts/fit_presets.py fits, each with its prior."""

from dataclasses import dataclass

AMPERE = ("a100",)
HOPPER = ("h100", "h200")
BLACKWELL = ("b200", "gb200-nvl72")
NCCL = AMPERE + HOPPER + BLACKWELL
RCCL = ("mi300x", "mi350x", "mi355x", "mi400-helios")
OWN_NETWORK = "infiniband"  # of the NCCL presets, and of every measurement that names no other


@dataclass(frozen=True)
class Value:
    key: str
    prior: float  # in `unit`: what would be assumed without measurements
    unit: str
    systems: tuple[str, ...]  # the presets that share it
    network: str | None = None  # the profile that it belongs to, if any
    most: float = 1e9

    def files(self) -> tuple[str, ...]:
        if self.network is None:
            return self.systems
        if self.network != OWN_NETWORK:
            return (f"network/{self.network}",)
        # The measurements do not tell InfiniBand's software from that of RDMA over Ethernet.
        alike = ("network/roce", "network/ultra-ethernet") if self.key.startswith("library.") else ()
        return (f"network/{self.network}", *alike, *self.systems)


def _of_a_generation(systems: tuple[str, ...], copy_rate: float) -> list[Value]:
    """The priors of the latencies are NCCL's own estimates."""
    values = [
        Value("scale_up.efficiency", 0.82, "", systems, most=1),
        Value("library.copy_rate", copy_rate, "GB/s", systems),
        Value("library.p2p.launch_latency", 10, "us", systems),
        Value("library.p2p.channel_rate", 20, "GB/s", systems),
        Value("library.p2p.rate", 0.9, "", systems, most=1),
    ]
    for protocol, launch, step in (("ll", 6.6, 0.1), ("ll128", 14, 1.1), ("simple", 15, 2.6)):
        values += [
            Value(f"library.{protocol}.launch_latency", launch, "us", systems),
            Value(f"library.{protocol}.step_latency", step, "us", systems),
            Value(f"library.{protocol}.channel_rate", 22, "GB/s", systems),
        ]
    return values


def _of_a_network(network: str, latency: float, *others: tuple[str, float, str]) -> list[Value]:
    return [
        Value("scale_out.efficiency", 0.95, "", NCCL, network, most=1),
        Value("library.network_latency", latency, "us", NCCL, network),
        Value("library.peer_latency", 4, "us", NCCL, network),
        Value("library.ll.network_channel_rate", 3, "GB/s", NCCL, network),
        Value("library.ll128.network_channel_rate", 14, "GB/s", NCCL, network),
        *(Value(key, prior, unit, NCCL, network) for key, prior, unit in others),
    ]


_SEND = ("library.p2p.network_channel_rate", 14, "GB/s")

VALUES = [
    *_of_a_generation(AMPERE, 700),
    *_of_a_generation(HOPPER, 1100),
    *_of_a_generation(BLACKWELL, 2600),
    Value("library.nvls.rate", 0.85, "", HOPPER, most=1),
    Value("library.nvls.rate", 0.85, "", BLACKWELL, most=1),
    Value("library.nvls.network_rate", 0.8, "", HOPPER, most=1),
    *(Value("library.nvls.network_rate", 0.8, "", (system,), most=1) for system in BLACKWELL),
    Value("library.in_switch_rate", 480, "GB/s", BLACKWELL),
    Value("library.nvls.network_launch_latency", 25, "us", ("gb200-nvl72",)),
    Value("scale_up.latency", 0.4, "us", ("gb200-nvl72",)),
    Value("library.ll128.network_step_latency", 4, "us", NCCL),
    Value("library.p2p.network_step_latency", 8, "us", NCCL),
    Value("library.nvls.network_step_latency", 15, "us", HOPPER + BLACKWELL),
    *_of_a_network(OWN_NETWORK, 2, _SEND),
    *_of_a_network("efa", 10, _SEND),
    *_of_a_network("slingshot", 5),
    *_of_a_network("tcpx", 25),
    *(Value("scale_up.efficiency", 0.76, "", (system,), most=1) for system in RCCL[:3]),
    Value("library.ll.launch_latency", 10, "us", RCCL),
    Value("library.ll.step_latency", 0.3, "us", RCCL),
    Value("library.ll.rate", 0.6, "", RCCL, most=1),
    Value("library.ll.network_launch_latency", 10, "us", RCCL),
    Value("library.ll.network_rate", 0.3, "", RCCL, most=1),
    Value("library.simple.launch_latency", 20, "us", RCCL),
    Value("library.simple.step_latency", 1.5, "us", RCCL),
    Value("library.simple.network_launch_latency", 20, "us", RCCL),
    Value("library.simple.network_rate", 0.9, "", RCCL, most=1),
    Value("library.p2p.rate", 0.9, "", RCCL, most=1),
    Value("scale_up.efficiency", 0.85, "", ("tpu-v5e",), most=1),
    Value("scale_up.efficiency", 0.85, "", ("tpu-v5p",), most=1),
    Value("library.launch_latency", 1, "us", ("tpu-v5e",)),
    Value("library.launch_latency", 10, "us", ("tpu-v7",)),
    Value("scale_out.efficiency", 0.9, "", ("gaudi2",), most=1),
    Value("scale_up.latency", 1.5, "us", ("trn1",)),
    Value("library.launch_latency", 5, "us", ("trn1",)),
    Value("library.network_latency", 100, "us", ("trn1",)),
    Value("scale_out.efficiency", 0.8, "", ("trn1",), most=1),
]
