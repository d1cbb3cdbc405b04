"""Reconstructs a multi-coil radial MRI scan: density weights, a gridded image, and CG-SENSE.

With a service running:  python examples/radial_mri.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

size, spokes, coils = 192, 89, 8
y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]

# A head of ellipses: brightness, centre, and half axes.
ellipses = [(1, 0, 0, 0.7, 0.9), (-0.6, 0, 0, 0.64, 0.84), (-0.25, 0.22, 0, 0.12, 0.3), (-0.25, -0.22, 0, 0.15, 0.38)]
ellipses += [(0.3, 0, -0.45, 0.2, 0.16), *((0.5, 0.12 * step, 0.6, 0.03, 0.03) for step in (-1, 0, 1))]
head = sum(level * (((x - x0) / a) ** 2 + ((y - y0) / b) ** 2 < 1) for level, x0, y0, a, b in ellipses)

places = 1.2 * np.exp(2j * np.pi * np.arange(coils) / coils)[:, None, None]
sensitivities = 1 / (x + 1j * y - places * 1.3)
sensitivities /= np.linalg.norm(sensitivities, axis=0)

# Golden-angle spokes, in cycles: under a third of what one coil would need.
angles = np.arange(spokes) * np.pi * (np.sqrt(5) - 1) / 2
radii = np.arange(2 * size) / (2 * size) - 0.5
trajectory = radii[:, None] * np.stack([np.sin(angles), np.cos(angles)], axis=-1)[:, None]

with Client() as client:
    nodes = client.store(trajectory)
    scan = client.forward(nodes, (sensitivities * head).astype(np.complex64))
    samples = client.store(scan)
    weights = client.density(nodes, head.shape)
    gridded = (sensitivities.conj() * client.adjoint(nodes, samples, head.shape, weights=weights)).sum(axis=0)
    solver = {"regularization": 1e-3, "residual": 2e-4, "iterations": 50}
    image = client.inverse(nodes, samples, weights=weights, sensitivities=sensitivities, **solver)

figure, panels = plt.subplots(1, 3, figsize=(12, 4.3), layout="constrained")
for panel, (name, picture) in zip(panels, {"Truth": head, "Gridding": gridded, "CG-SENSE": image}.items(), strict=True):
    title = f"{name}: error {np.linalg.norm(picture - head) / np.linalg.norm(head):.3f}"
    print(title)
    panel.imshow(np.abs(picture), cmap="gray", vmin=0, vmax=1)
    panel.set(title=title, xticks=[], yticks=[])
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "radial_mri.png")
