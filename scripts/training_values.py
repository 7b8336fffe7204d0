"""The values of the presets and framework profiles that scripts/fit_training.py fits, each with its prior."""

from dataclasses import dataclass

HOPPER = ("h100", "h200", "gh200")
BLACKWELL = ("b200", "b300", "gb200-nvl72", "gb300-nvl72")
GPUS = ("a100", *HOPPER, *BLACKWELL, "mi300x", "mi350x", "mi355x", "mi400-helios")
TPUS = ("tpu-v4", "tpu-v5e", "tpu-v5p", "tpu-v6e", "tpu-v7", "tpu-8t")


@dataclass(frozen=True)
class Value:
    key: str
    prior: float  # in `unit`: what would be assumed without measurements
    spread: float  # how far its natural logarithm is expected to move
    owners: tuple[str, ...]  # the presets that share it, or for a key of [training], the framework
    least: float = 0
    most: float = 1
    unit: str = ""

    def files(self) -> tuple[str, ...]:
        return tuple(f"framework/{name}" for name in self.owners) if self.key.startswith("training.") else self.owners

    def text(self, value: float, digits: int = 8) -> str:
        return f"{value:.{digits}g} {self.unit}".strip()


def _matmul(prior: float, *owners: str) -> Value:
    return Value("chip.matmul_efficiency", prior, 0.3, owners)


MEGATRON, FSDP, XLA = ("megatron",), ("fsdp",), ("xla",)

# Megatron is the reference: the chips' efficiencies are those that it reaches, and on TPUs those that XLA reaches.
VALUES = [
    _matmul(0.8, "a100"),
    _matmul(0.7, *HOPPER),
    _matmul(0.7, *BLACKWELL),
    # The limit is the best matmul that has been published for the chip.
    Value("chip.matmul_efficiency", 0.55, 0.3, ("mi350x", "mi355x", "mi400-helios"), most=0.626),
    _matmul(0.7, "gaudi2"),
    _matmul(0.5, "trn1"),
    *(_matmul(0.8, name) for name in TPUS[:-1]),
    Value("chip.memory_efficiency", 0.75, 0.3, ("a100",)),
    Value("chip.fp8_efficiency", 0.85, 0.2, HOPPER),
    Value("chip.fp8_efficiency", 0.85, 0.2, BLACKWELL),
    Value("chip.fp8_efficiency", 0.85, 0.2, ("tpu-v7",)),
    Value("chip.attention_efficiency", 0.8, 0.3, ("a100",)),
    Value("chip.attention_efficiency", 0.8, 0.3, HOPPER + BLACKWELL),
    Value("chip.attention_efficiency", 0.6, 0.3, TPUS),
    Value("chip.speed_spread", 0.015, 1, GPUS),
    Value("chip.speed_spread", 0.005, 1, TPUS),
    *(Value("training.overlap_cost", 0.2, 0.7, name) for name in (MEGATRON, FSDP, XLA)),
    *(Value("training.expert_efficiency", 0.75, 0.3, name) for name in (MEGATRON, FSDP, XLA)),
    *(Value("training.elementwise_traffic", 1, 0.5, name, most=10) for name in (MEGATRON, FSDP, XLA)),
    Value("training.expert_host_time", 3000, 1, MEGATRON, most=1e5, unit="us"),
    Value("training.matmul_efficiency", 0.9, 0.2, FSDP),
    Value("training.attention_efficiency", 0.6, 0.5, FSDP),
    Value("training.logit_bytes", 8, 0.5, MEGATRON, least=4, most=20),
    Value("training.logit_bytes", 10, 0.5, FSDP, least=4, most=20),
    Value("training.memory_reserve", 0.1, 1, MEGATRON + FSDP),
    *(Value("training.routing_traffic", 2, 0.7, name, least=1, most=50) for name in (MEGATRON, XLA)),
    Value("library.network_latency", 100, 1.5, TPUS[:-1], most=1e5, unit="us"),
    Value("scale_out.efficiency", 0.7, 0.5, TPUS[:-1]),
]
