# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: training.py MB STEPS

One rank of data-parallel training, with MB of gradients. Rank 0 prints how long a step's AllReduce
took, and a hash of the weights. The ranks share a clock and a CPU, so an AllReduce is timed from
when the last rank enters it until the last rank leaves.
"""

import hashlib
import json
import statistics
import sys
import time

import torch
from mpi4py import MPI
from torch.nn.utils import parameters_to_vector

INPUTS = 240
CLASSES = 9
BATCH = 8
LEARNING_RATE = 0.05


def make_model(megabytes: int) -> torch.nn.Module:
    hidden = megabytes * 1_000_000 // 4 // (INPUTS + 1 + CLASSES)
    return torch.nn.Sequential(
        torch.nn.Linear(INPUTS, hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(hidden, CLASSES, bias=False),
    )


def main() -> None:
    megabytes, steps = map(int, sys.argv[1:])
    world = MPI.COMM_WORLD
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = make_model(megabytes)
    parameters = list(model.parameters())
    optimiser = torch.optim.SGD(parameters, lr=LEARNING_RATE / world.size)
    gradients = torch.zeros_like(parameters_to_vector(parameters), requires_grad=False)
    for parameter, view in zip(parameters, gradients.split([p.numel() for p in parameters])):
        parameter.grad = view.view_as(parameter)

    # Each rank learns from its own samples which of the first inputs is the largest.
    torch.manual_seed(1 + world.rank)
    spans = []
    for _ in range(steps):
        samples = torch.randn(BATCH, INPUTS)
        gradients.zero_()
        torch.nn.functional.cross_entropy(model(samples), samples[:, :CLASSES].argmax(1)).backward()
        start = time.monotonic()
        world.Allreduce(MPI.IN_PLACE, gradients.numpy())
        spans.append((start, time.monotonic()))
        optimiser.step()

    vector = parameters_to_vector(parameters).detach().numpy()
    weights = hashlib.sha256(vector.tobytes()).hexdigest()
    ranks = world.gather((weights, spans))
    if ranks is None:
        return
    if any(other != weights for other, _ in ranks):
        sys.exit("the ranks have different weights")
    times_ms = [
        1000 * (max(end for _, end in step) - max(start for start, _ in step))
        for step in zip(*(spans for _, spans in ranks))
    ]
    summary = {"mean_ms": statistics.mean(times_ms), "median_ms": statistics.median(times_ms)}
    print(json.dumps(summary | {"weights": weights}))


if __name__ == "__main__":
    main()
