"""Copies the largest errors in docs/accuracy.md to their formulas' rows. With --check it only compares."""

import re
import sys
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
LEAD = "/* Worst error in ULP: "


def measured() -> dict[tuple[str, bool], list[str]]:
    """The figures of each function, for real and for complex arguments."""
    figures = defaultdict(list)
    page = (SOURCE / "docs/accuracy.md").read_text()
    for name, dtype, error in re.findall(
        r"^\| `(\w+)` \| (\w+) \|[^|]+\|[^|]+\| ([\d.]+) \|", page, re.MULTILINE
    ):
        figures[name, dtype.startswith("c")].append(f"{dtype} {error}")
    return figures


def annotated(path: Path, figures: dict[tuple[str, bool], list[str]]) -> str:
    """The file with a comment above the first row of each measured formula, whose figures are taken out."""
    lines = []
    for line in path.read_text().splitlines(keepends=True):
        row = re.match(r"[A-Z_]+\((\w+),", line)
        if row and (own := figures.pop((row[1], path.parent.name == "complex"), None)):
            lines.append(f"{LEAD}{', '.join(own)}. */\n")
        if not line.startswith(LEAD):
            lines.append(line)
    return "".join(lines)


def main(check: bool) -> int:
    figures = measured()
    faults = [] if figures else ["docs/accuracy.md has no figures"]
    for path in sorted(SOURCE.glob("src/math/*/*.def")):
        text = annotated(path, figures)
        if text == path.read_text():
            continue
        if check:
            faults.append(f"{path} differs from docs/accuracy.md; run `make docs`")
        else:
            path.write_text(text)
    faults += [f"docs/accuracy.md measures {name}, which has no formula" for name, _ in figures]
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
