#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: plot.py FOLDER NAME.json...

Draws FOLDER/NAME.svg for each file of figures that has a plot.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

COLOURS = {
    "sdr_rdma": "#0072b2",
    "sdr_rdma, clear": "#56b4e9",
    "kernel TLS": "#e69f00",
    "WireGuard": "#000000",
    "rxe": "#d55e00",
    "siw": "#cc79a7",
    "TCP CUBIC": "#999999",
    "TCP BBR": "#009e73",
}


@dataclass(frozen=True)
class Plot:
    title: str
    cases: str  # A pattern, whose group is the label.
    unit: str


PLOTS = {
    "demo": Plot("Goodput on a path of 100 Mb/s and 180 ms", r"100 Mb/s, 180 ms, (.*loss)", "Mb/s"),
    "cpu_cost": Plot("Both ends on one CPU", r"1 MiB (\w+, MTU \d+)", "Mb/s"),
}


def draw(path: Path, plot: Plot, folder: Path) -> None:
    figures = [json.loads(line) for line in path.read_text().splitlines()]
    values = {
        (match[1], figure["peer"]): figure["value"]
        for figure in figures
        if (match := re.fullmatch(plot.cases, figure["case"])) and figure["value"] is not None
    }
    if not values:
        return
    labels = list(dict.fromkeys(label for label, _ in values))
    peers = list(dict.fromkeys(peer for _, peer in values))
    width = 0.8 / len(peers)

    canvas, axes = plt.subplots(figsize=(7.5, 3.2), layout="constrained")
    for index, peer in enumerate(peers):
        shown = [label for label in labels if (label, peer) in values]
        heights = [values[label, peer] for label in shown]
        places = [labels.index(label) - 0.4 + (index + 0.5) * width for label in shown]
        bars = axes.bar(places, heights, width, label=peer, color=COLOURS[peer])
        texts = [f"{height:,.0f}" if height >= 100 else f"{height:.1f}" for height in heights]
        axes.bar_label(bars, texts, fontsize=7)
    axes.set_xticks(range(len(labels)), labels)
    axes.set_ylabel(plot.unit)
    axes.set_title(f"{plot.title} ({figures[0]['where']})", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    canvas.legend(loc="center right", frameon=False, fontsize=8)
    canvas.get_layout_engine().set(rect=(0, 0, 0.85, 1))
    canvas.savefig(folder / f"{path.stem}.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sdr_rdma", "font.size": 8})
    folder, *paths = map(Path, sys.argv[1:])
    for path in paths:
        if path.stem in PLOTS:
            draw(path, PLOTS[path.stem], folder)


if __name__ == "__main__":
    main()
