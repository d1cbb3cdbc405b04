"""Makes the dirty image of a radio field so narrow that the sky is flat, which leaves out the w term.

With a service running:  python examples/radio_image.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

arcsecond = np.pi / 180 / 3600
size, pixel = 256, 1.5 * arcsecond

# The baselines of 27 antennas, in wavelengths, as the Earth turns for eight hours under a field near the pole.
random = np.random.default_rng(2)
antennas = random.normal(0, 8000, (27, 2)) @ [1, 1j]
first, second = np.triu_indices(len(antennas), 1)
turned = np.outer(np.exp(1j * np.radians(np.linspace(-60, 60, 240))), antennas[first] - antennas[second]).ravel()
uv = np.stack([turned.imag, turned.real], axis=-1)

# Sources off the pixel grid: their (m, l) in radians, and their flux in Jy.
directions = arcsecond * np.array([[30.2, -44.9], [-81.3, 20.4], [100.7, 110.1], [-20.6, -120.3]])
fluxes = np.array([1.0, 0.6, 0.4, 0.25])

with Client() as client:
    visibilities = client.type3(directions, fluxes, uv, sign=-1) + random.normal(0, 1, (len(uv), 2)) @ [1, 1j]
    # A baseline times the pixel's size is its node, in cycles. The real part stands for the mirrored baselines.
    images = client.adjoint(uv * pixel, [visibilities, np.ones(len(uv))], (size, size), units="cycles")
dirty, beam = images.real / len(uv)

row, column = (np.array(np.unravel_index(dirty.argmax(), dirty.shape)) - size // 2) * pixel / arcsecond
print(f"Brightest: {dirty.max():.2f} Jy/beam at l = {column:.1f}, m = {row:.1f} arcseconds")

figure, panels = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
edges = (np.array([0, size, 0, size]) - size // 2 - 0.5) * pixel / arcsecond
for panel, title, image in zip(panels, ["Dirty beam", "Dirty image (Jy/beam)"], [beam, dirty], strict=True):
    figure.colorbar(panel.imshow(image, origin="lower", extent=edges, cmap="inferno", vmax=0.6))
    panel.set(title=title, xlabel="l (arcseconds)", ylabel="m (arcseconds)")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "radio_image.png")
