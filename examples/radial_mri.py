"""Reconstructs an undersampled multi-coil MRI scan by gridding, by CG-SENSE and by compressed sensing.

With a service running:  python examples/radial_mri.py [picture.png] [--trajectory trajectory.npy]
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("picture", nargs="?", default="radial_mri.png")
parser.add_argument("--trajectory", help="a .npy file of shape (…, 2) in pixels, where ±N/2 is an N × N image's edge")
arguments = parser.parse_args()

if arguments.trajectory:
    trajectory = np.load(arguments.trajectory)
    if trajectory.shape[-1:] != (2,) or np.abs(trajectory).max() < 8:
        parser.error(f"expected pixels of shape (…, 2), got {trajectory.shape} up to {np.abs(trajectory).max():g}")
else:
    # Golden-angle spokes: a sixth of what one coil would need.
    angles, radii = np.arange(50) * np.pi * (np.sqrt(5) - 1) / 2, np.arange(-96, 96, 0.5)
    trajectory = radii[:, None] * np.stack([np.sin(angles), np.cos(angles)], axis=-1)[:, None]
size, coils = 2 * round(np.abs(trajectory).max()), 8
y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]

# A head of ellipses: brightness, centre, and half axes.
ellipses = [(1, 0, 0, 0.7, 0.9), (-0.6, 0, 0, 0.64, 0.84), (-0.25, 0.22, 0, 0.12, 0.3), (-0.25, -0.22, 0, 0.15, 0.38)]
ellipses += [(0.3, 0, -0.45, 0.2, 0.16), *((0.5, 0.12 * step, 0.6, 0.03, 0.03) for step in (-1, 0, 1))]
head = sum(level * (((x - x0) / a) ** 2 + ((y - y0) / b) ** 2 < 1) for level, x0, y0, a, b in ellipses)

places = 1.56 * np.exp(2j * np.pi * np.arange(coils) / coils)[:, None, None]
sensitivities = 1 / (x + 1j * y - places)
sensitivities /= np.linalg.norm(sensitivities, axis=0)

with Client().plan(trajectory, head.shape, sensitivities=sensitivities, units="pixels", precision="single") as plan:
    scan = plan.forward(head)
    scan += np.random.default_rng(1).normal(0, 0.012 * size, (*scan.shape, 2)) @ [1, 1j]
    plan.weights = plan.density()
    images = {
        "Truth": head,
        "Gridding": plan.adjoint(scan),
        "CG-SENSE": plan.inverse(scan, regularization=0.01, residual=1e-3, iterations=50),
        "Wavelets": plan.inverse(scan, penalty={"kind": "wavelet", "weight": 0.002}),
        "Total variation": plan.inverse(scan, penalty={"kind": "tv", "weight": 0.002}),
    }

figure, panels = plt.subplots(1, len(images), figsize=(4 * len(images), 4.3), layout="constrained")
for panel, (name, image) in zip(panels, images.items(), strict=True):
    title = f"{name}: error {np.linalg.norm(image - head) / np.linalg.norm(head):.3f}"
    print(title)
    panel.imshow(np.abs(image), cmap="gray", vmin=0, vmax=1)
    panel.set(title=title, xticks=[], yticks=[])
figure.savefig(arguments.picture)
