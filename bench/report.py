"""What a case finds, and how it is printed."""

from dataclasses import dataclass

from commands import Runs


@dataclass(frozen=True)
class Finding:
    subject: str
    figure: str
    target: str = ""
    met: bool = True
    binding: bool = True  # an aim is shown, but missing it does not fail the run

    @property
    def fails(self) -> bool:
        return self.binding and not self.met

    def __str__(self) -> str:
        verdict = "" if not self.target else "met" if self.met else "MISSED" if self.binding else "not reached"
        return f"  {self.subject:<62} {self.figure:>20}  {self.target:<16} {verdict}".rstrip()


def at_least(subject: str, ratio: float, target: float) -> Finding:
    return Finding(subject, f"{ratio:,.2f}x", f"at least {target:g}x", ratio >= target)


def at_most(subject: str, ratio: float, target: float) -> Finding:
    return Finding(subject, f"{ratio:,.2f}x", f"at most {target:g}x", ratio <= target)


def agreement(subject: str, ours: list[float], theirs: list[float], tolerance: float) -> Finding:
    gaps = [abs(their / our - 1) for our, their in zip(ours, theirs, strict=True)]
    return Finding(subject, f"{max(gaps):.5%}", f"within {100 * tolerance:g}%", all(gap <= tolerance for gap in gaps))


def identical(subject: str, *commands: Runs) -> Finding:
    same = all(output == commands[0].outputs[0] for runs in commands for output in runs.outputs)
    return Finding(subject, "identical" if same else "different", "identical", same)
