"""Cleans a simulated radio field, 29 degrees wide, in major cycles. The visibilities travel to the service once.

With a service running:  python examples/radio_image.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from nfft_service import Client

size, pixel = 512, 1e-3
channels = np.linspace(140e6, 160e6, 4)
random = np.random.default_rng(2)

# The baselines of 32 antennas, in metres along the Earth's axes, as it turns for six hours under a declination of 40°.
antennas = random.uniform(-1, 1, (32, 3)) * random.uniform(50, 350, (32, 1))
first, second = np.triu_indices(len(antennas), 1)
x, y, z = (antennas[first] - antennas[second]).T
hour, declination = np.radians(np.linspace(-45, 45, 90))[:, None], np.radians(40)
u, toward = np.sin(hour) * x + np.cos(hour) * y, np.cos(hour) * x - np.sin(hour) * y
v = np.cos(declination) * z - np.sin(declination) * toward
w = np.sin(declination) * z + np.cos(declination) * toward
uvw = np.stack([u, v, w], axis=-1).reshape(-1, 3)

sky = np.zeros((size, size), np.float32)
sky[tuple(random.integers(16, size - 16, (2, 40)))] = np.geomspace(10, 0.1, 40)


def minor_cycle(residual: np.ndarray, beam: np.ndarray, model: np.ndarray, floor: float) -> None:
    """Högbom's CLEAN, down to a fifth of the peak. The beam is right only at the middle, so it must not go deep."""
    residual, beam = residual.copy(), np.pad(beam, size // 2)
    limit = max(0.2 * np.abs(residual).max(), floor)
    while True:
        row, column = np.unravel_index(np.abs(residual).argmax(), residual.shape)
        if abs(residual[row, column]) <= limit:
            return
        step = 0.2 * residual[row, column]
        model[row, column] += step
        residual -= step * beam[size - row : 2 * size - row, size - column : 2 * size - column]


with Client() as client:
    # Without the factor 1/n, a pixel holds a flux.
    options = {"pixel_size": pixel, "divide_by_n": False, "tolerance": 1e-4}
    visibilities = client.predict(uvw, channels, sky, **options)
    visibilities += random.normal(0, 1, (*visibilities.shape, 2)) @ [1, 1j]
    count, noise = visibilities.size, visibilities.size**-0.5
    flat = client.image(uvw, channels, visibilities, size, w_term=False, **options) / count

    with client.observation(uvw, channels, visibilities, size, **options) as observation:
        beam, dirty = observation.psf() / count, observation.image() / count
        model, residual = np.zeros_like(sky), dirty
        for cycle in range(1, 7):
            minor_cycle(residual, beam, model, 4 * noise)
            residual = observation.image(model) / count
            print(f"Cycle {cycle}: {model.sum():.1f} Jy in the model, and {1000 * residual.std():.1f} mJy/beam left")
print(f"The sky has {sky.sum():.1f} Jy, and the noise is {1000 * noise:.1f} mJy/beam")

# The model, blurred by a Gaussian of about the beam's width, on top of what is left.
blur = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / 1.5) ** 2)
pictures = {"Without the w-term": flat, "Dirty": dirty, "Cleaned": blur @ model @ blur + residual}
figure, panels = plt.subplots(1, 3, figsize=(15, 4.8), layout="constrained")
edges = (np.array([0, size, 0, size]) - size // 2 - 0.5) * pixel
for panel, (title, image) in zip(panels, pictures.items(), strict=True):
    shown = panel.imshow(image.T, origin="lower", extent=edges, cmap="inferno", vmin=-0.05, vmax=0.5)
    panel.set(title=title, xlabel="l", ylabel="m", xlim=edges[1::-1])
figure.colorbar(shown, label="Jy/beam")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "radio_image.png")
