"""A training step beside PyTorch on the CPU, and the default `track train` over five seeds.

PyTorch is no dependency of the project: install it, and the project, in a separate environment.

    python benchmarks/network.py [--threads N] [--train-only]
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

from timing import TRACK

LEARNING_RATE = 0.01
EXAMPLES = [  # spec, input, output, and the same layers in PyTorch
    (
        "linear(64); mish(); linear()",
        (32,),
        (10,),
        lambda nn: [nn.Linear(32, 64), nn.Mish(), nn.Linear(64, 10)],
    ),
    (
        "conv(8, kernel_size=3, padding=1); mish()",
        (3, 8, 8),
        (8, 8, 8),
        lambda nn: [nn.Conv2d(3, 8, 3, padding=1), nn.Mish()],
    ),
    ("linear(16); mish()", (4, 8), (4, 16), lambda nn: [nn.Linear(8, 16), nn.Mish()]),
]


def steps(example: Any, batch: int) -> list[Callable[[], Any]]:
    """Forward, mean squared error, backward and a plain SGD update, from the same weights.

    Ours, then PyTorch as it is usually written, then PyTorch without its optimiser's overhead.
    """
    import numpy as np
    import torch

    from track.nn import network

    spec, first, last, layers = example
    ours = network(spec, ("B", *first), ("B", *last))
    usual, lean = (torch.nn.Sequential(*layers(torch.nn)) for _ in range(2))
    parameters, lean_parameters = ours.parameters, list(lean.parameters())
    optimiser = torch.optim.SGD(usual.parameters(), LEARNING_RATE)
    pairs = [
        pair
        for model in (usual, lean)
        for pair in zip(parameters.values(), model.parameters(), strict=True)
    ]
    for mine, other in pairs:
        other.data.copy_(torch.from_numpy(mine))
    rng = np.random.default_rng(0)
    x, target = (rng.standard_normal((batch, *shape), np.float32) for shape in (first, last))
    their_x, their_target = torch.from_numpy(x), torch.from_numpy(target)

    def our_step() -> float:
        error = ours.forward(x) - target
        ours.backward(error * (2 / error.size), input_gradient=False)
        for name, values in parameters.items():
            values -= LEARNING_RATE * ours.gradients[name]
        return float(np.vdot(error, error)) / error.size

    def usual_step() -> float:
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(usual(their_x), their_target)
        loss.backward()
        optimiser.step()
        return loss.item()

    def lean_step() -> float:
        loss = torch.nn.functional.mse_loss(lean(their_x), their_target)
        gradients = torch.autograd.grad(loss, lean_parameters)
        with torch.no_grad():
            for values, gradient in zip(lean_parameters, gradients, strict=True):
                values.sub_(gradient, alpha=LEARNING_RATE)
        return loss.item()

    for _ in range(20):
        np.testing.assert_allclose([usual_step(), lean_step()], our_step(), rtol=1e-4)
    for mine, other in pairs:
        np.testing.assert_allclose(mine, other.detach().numpy(), atol=1e-5)
    return [our_step, usual_step, lean_step]


def seconds_per_call(actions: list[Callable[[], Any]], calls: int) -> list[float]:
    """Medians. The actions take turns, so that a busy spell on the machine slows them alike."""
    rounds: list[list[float]] = [[] for _ in actions]
    for _ in range(15):
        for action, times in zip(actions, rounds, strict=True):
            started = time.perf_counter()
            for _ in range(calls):
                action()
            times.append((time.perf_counter() - started) / calls)
    return [statistics.median(times) for times in rounds]


def compare_steps(threads: int) -> None:
    import numpy as np
    import torch

    torch.set_num_threads(threads)
    print(f"float32, threads: {threads}, NumPy {np.__version__}, PyTorch {torch.__version__}")
    print(f"{'microseconds a step':42}{'batch':>6}{'ours':>8}{'PyTorch':>9}{'no optim':>10}")
    for example in EXAMPLES:
        for batch, calls in ((32, 200), (1024, 10)):
            ours, usual, lean = (1e6 * s for s in seconds_per_call(steps(example, batch), calls))
            print(f"{example[0]:42}{batch:6,}{ours:8,.0f}{usual:9,.0f}{lean:10,.0f}")


def time_training() -> None:
    print("track train, the whole command")
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(5):
            started = time.perf_counter()
            command = [TRACK, "train", "--seed", str(seed)]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
            seconds = time.perf_counter() - started
            (accuracy,) = re.findall(r"[\d.]+%", done.stdout)
            print(f"seed {seed}  {accuracy:>6} held out  {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1, help="for both NumPy and PyTorch")
    parser.add_argument("--train-only", action="store_true", help="needs no PyTorch")
    options = parser.parse_args()
    time_training()  # first, in the environment that a student would have
    if not options.train_only:
        print()
        os.environ["OPENBLAS_NUM_THREADS"] = str(options.threads)  # read when NumPy is imported
        compare_steps(options.threads)
