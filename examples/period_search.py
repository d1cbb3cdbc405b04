"""Finds the periods of 200 variable stars in a survey's table, and plots the first star's spectrum and folded curve.

With a service running:  python examples/period_search.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

random = np.random.default_rng(1)
stars, rows = 200, 40_000
periods = random.uniform(0.2, 5, stars)

# As a survey has it: the stars' rows are mixed, in two bands, and some have no measurement or a bad flag.
star = random.integers(0, stars, rows)
band = random.choice(["g", "r"], rows)
mjd = 60_000 + random.integers(0, 700, rows) + random.uniform(0, 0.35, rows)
errors = random.uniform(0.05, 0.2, rows)
flags = random.random(rows) < 0.03
phases = 2 * np.pi * mjd / periods[star]
mag = 16 + 0.7 * (band == "g") + 0.3 * np.sin(phases) + 0.08 * np.sin(2 * phases) + random.normal(0, errors)
mag[flags] += 3
mag[random.random(rows) < 0.05] = np.nan
# The path of a file, a DataFrame or an astropy table would do as well.
table = {"star": star, "mjd": mjd, "mag": mag, "mag_err": errors, "band": band, "flag": flags.astype(int)}

first = (star == 0) & ~flags & ~np.isnan(mag)
with Client() as client:
    result = client.periods(table, where="flag=0", min_period=0.1)
    curve = (mjd[first], mag[first], errors[first])
    spectrum = client.periodogram(*curve, bands=band[first] == "g", min_period=0.1, power=True)
truth = periods[result["id"]]
print(f"Found {np.isclose(result['period'], truth, rtol=1e-3).sum()} of {stars} periods")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
left.plot(truth, result["period"], ".")
left.set(xlabel="True period (days)", ylabel="Found period (days)")
middle.plot(spectrum.frequencies, spectrum.power[0], linewidth=0.5)
middle.plot(*spectrum.peaks[0].T, "o", fillstyle="none")
middle.set(xlabel="Cycles a day", ylabel="Power")
period = spectrum.periods[0]
for name, colour in {"g": "tab:green", "r": "tab:red"}.items():
    shown = first & (band == name)
    right.errorbar(mjd[shown] / period % 1, mag[shown], errors[shown], fmt=".", linewidth=0.5, color=colour, label=name)
right.set(xlabel=f"Phase at {period:.4f} days", ylabel="Magnitude")
right.invert_yaxis()
right.legend()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "period_search.png")
