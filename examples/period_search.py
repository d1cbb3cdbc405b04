"""Finds the periods of 200 variable stars in one job, and plots the first star's spectrum and folded curve.

With a service running:  python examples/period_search.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

random = np.random.default_rng(1)
stars = 200
periods = random.uniform(0.2, 5, stars)

# The curves lie end to end, and star i is the rows offsets[i]:offsets[i + 1]. Each is seen on random nights.
lengths = random.integers(60, 400, stars)
offsets = np.concatenate([[0], lengths.cumsum()])
times = 2_460_000 + random.integers(0, 700, offsets[-1]) + random.uniform(0, 0.35, offsets[-1])
errors = random.uniform(0.05, 0.2, offsets[-1])
phases = 2 * np.pi * times / periods.repeat(lengths)
magnitudes = 16 + 0.3 * np.sin(phases) + 0.08 * np.sin(2 * phases) + random.normal(0, errors)

first = slice(offsets[1])
with Client() as client:
    found = client.periodogram(times, magnitudes, errors, offsets=offsets, max_frequency=10).periods
    spectrum = client.periodogram(times[first], magnitudes[first], errors[first], max_frequency=10, power=True)
print(f"Found {np.isclose(found, periods, rtol=2e-3).sum()} of {stars} periods")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
left.plot(periods, found, ".")
left.set(xlabel="True period (days)", ylabel="Found period (days)")
middle.plot(spectrum.frequencies, spectrum.power[0], linewidth=0.5)
middle.plot(*spectrum.peaks[0].T, "o", fillstyle="none")
middle.set(xlabel="Cycles a day", ylabel="Power")
right.errorbar(times[first] / found[0] % 1, magnitudes[first], errors[first], fmt=".", linewidth=0.5)
right.set(xlabel=f"Phase at {found[0]:.4f} days", ylabel="Magnitude")
right.invert_yaxis()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "period_search.png")
