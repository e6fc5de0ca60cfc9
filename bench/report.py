"""Turns timings into ratios and verdicts, for the terminal and for docs/performance.md."""

import csv
import re
import statistics
import typing
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from declare import GROUPS, OVERALL, Group, Peer

DOCS = Path(__file__).parent.parent / "docs"
_COLUMNS = ("elements", "Foothill", *typing.get_args(Peer))
_BANDWIDTH_SHARE = 0.9


@dataclass(frozen=True)
class Result:
    name: str
    groups: Sequence[Group]
    figures: dict[str, float]  # as `measure` returns them

    def fastest(self, peers: Iterable[str | None]) -> str | None:
        return min((p for p in peers if p and p in self.figures), key=self.figures.__getitem__, default=None)

    def ratio(self, peers: Iterable[str | None]) -> float:
        """0 if none of the peers ran."""
        peer = self.fastest(peers)
        return self.figures[peer] / self.figures["Foothill"] if peer else 0


class Standing:
    """The results of one group, worst first."""

    def __init__(self, group: Group, results: Iterable[Result]) -> None:
        self.group = group
        members = (r for r in results if (group in r.groups or group is OVERALL) and r.fastest(group.peers))
        self.results = sorted(members, key=lambda result: result.ratio(group.peers))
        self.ratios = [result.ratio(group.peers) for result in self.results]
        self.peers = ", ".join(p for p in group.peers if any(p in r.figures for r in self.results))

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(self.ratios)

    def target(self) -> str:
        group = self.group
        parts = [
            group.mean and f"mean {group.mean:g}x",
            group.floor and f"each {group.floor:g}x",
            group.nanoseconds and f"under {group.nanoseconds:g} ns",
            group.bandwidth and f"or 90% of {group.bandwidth}",
        ]
        return ", ".join(part for part in parts if part)

    def verdict(self) -> str:
        group = self.group
        bound = [r for r in self.results if r.ratio([group.bandwidth]) < _BANDWIDTH_SHARE]
        ratios = [result.ratio(group.peers) for result in bound]
        low = sum(ratio < (group.floor or 0) for ratio in ratios)
        slow = sum(r.figures["Foothill"] > group.nanoseconds for r in bound) if group.nanoseconds else 0
        short = bool(ratios) and max(self.mean, statistics.geometric_mean(ratios)) < (group.mean or 0)
        misses = [
            short and "mean short",
            low and f"{low} under {group.floor:g}x",
            slow and f"{slow} too slow",
        ]
        return ", ".join(miss for miss in misses if miss) or "met"

    def summary(self) -> list[str]:
        figures = [str(len(self.results)), f"{self.mean:.2f}x", f"{self.ratios[0]:.2f}x"]
        return [self.peers, self.target(), *figures, self.verdict()]

    def table(self, limit: int) -> str:
        """Times are in nanoseconds per element."""
        bandwidth = self.group.bandwidth
        rows = [["Case", "ns/element", "Fastest peer", "Ratio", *([f"Of {bandwidth}"] if bandwidth else [])]]
        for result, ratio in list(zip(self.results, self.ratios, strict=True))[:limit]:
            ours = result.figures["Foothill"] / max(result.figures["elements"], 1)
            peer = f"{result.fastest(self.group.peers)} {ours * ratio:.3g}"
            share = [f"{result.ratio([bandwidth]):.0%}"] if bandwidth else []
            rows.append([result.name, f"{ours:.3g}", peer, f"{ratio:.2f}x", *share])
        return _markdown(rows)


def _markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def standings(results: Sequence[Result]) -> list[Standing]:
    groups = sorted(GROUPS.values(), key=lambda group: group is OVERALL)
    return [standing for group in groups if (standing := Standing(group, results)).results]


def summary(all_standings: Sequence[Standing], titles: bool) -> str:
    heading = ["Group", "Peers", "Target", "Cases", "Mean", "Worst", "Verdict"]
    return _markdown(
        [heading, *([s.group.title if titles else s.group.name, *s.summary()] for s in all_standings)]
    )


def details(all_standings: Sequence[Standing], limit: int) -> str:
    return "\n".join(f"### {s.group.title} (`{s.group.name}`)\n\n{s.table(limit)}" for s in all_standings)


def _draw(all_standings: Sequence[Standing]) -> None:
    import matplotlib.figure  # slow to import, and needed only here

    shown = all_standings[::-1]
    figure = matplotlib.figure.Figure(figsize=(10, 1 + 0.3 * len(shown)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{s.group.title} ({s.peers})" for s in shown]
    bars = axes.barh(labels, [s.mean - 1 for s in shown], left=1, color="#3b7ea1", label="geometric mean")
    axes.bar_label(bars, [f"{s.mean:.1f}x" for s in shown], padding=3, fontsize=8)
    axes.scatter([s.ratios[0] for s in shown], labels, color="#d1603d", s=12, zorder=3, label="worst case")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Foothill's speed over the fastest peer's")
    axes.tick_params(labelsize=8)
    axes.margins(x=0.08, y=0.01)
    axes.legend(fontsize=8)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "foothill"}):
        figure.savefig(DOCS / "performance.svg", metadata={"Date": None})


def stored_figures() -> dict[str, dict[str, float]]:
    with (DOCS / "performance.csv").open() as file:
        return {
            row["case"]: {c: float(row[c]) for c in _COLUMNS if row.get(c)} for row in csv.DictReader(file)
        }


def write_page(results: Sequence[Result], machine: str) -> None:
    with (DOCS / "performance.csv").open("w") as file:
        writer = csv.DictWriter(file, ("case", *_COLUMNS), lineterminator="\n")
        writer.writeheader()
        writer.writerows({"case": r.name} | {c: round(v) for c, v in r.figures.items()} for r in results)
    all_standings = standings(results)
    _draw(all_standings)
    page = DOCS / "performance.md"
    text = page.read_text()
    for region, content in {
        "summary": "![Speed by group](performance.svg)\n\n" + summary(all_standings, titles=True),
        "machine": machine + "\n",
    }.items():
        before, begin, _, end, after = re.split(f"(<!-- (?:begin|end) {region} -->\n)", text)
        text = before + begin + content + end + after
    page.write_text(text)
