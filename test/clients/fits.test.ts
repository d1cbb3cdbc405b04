/** `nfft image` to FITS. astropy places the source, and reads where the file says that it is. */
import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { commandLine } from './command-line.js';

const python = process.env.NFFT_TEST_PYTHON;

/** Two polarisations, of flux 2 and 3. Its l, m and n come from a bearing and a distance, and not from our formula. */
const observe = `
import sys, numpy as np
from astropy.coordinates import SkyCoord
centre, source = (SkyCoord(text, unit="deg") for text in sys.argv[1:])
bearing, distance = centre.position_angle(source).rad, centre.separation(source).rad
direction = [np.sin(distance) * np.sin(bearing), np.sin(distance) * np.cos(bearing), 1 - np.cos(distance)]
uvw = np.random.default_rng(1).uniform(-150, 150, (400, 3))
wave = np.exp(-2j * np.pi * uvw @ direction)[:, None]
np.savez("seen.npz", uvw=uvw, channels=[299792458.0], visibilities=[2 * wave, 3 * wave])`;

const inspect = `
import json, sys, numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
with fits.open("dirty.fits") as file:
    file.verify("exception")
    header, data = file[0].header, file[0].data
    y, x = np.unravel_index(data[0].argmax(), data[0].shape)
    sky = WCS(header).celestial
    miss = sky.pixel_to_world(x, y).separation(SkyCoord(sys.argv[1], unit="deg")).arcmin if sky.naxis else None
    print(json.dumps({"miss": miss, "shape": data.shape, "peaks": data[:, y, x].tolist(), **header}))`;

describe.skipIf(!python)('a FITS image', () => {
  const { folder, run } = commandLine();
  const script = (code: string, ...positions: string[]) =>
    execFileSync(python, ['-W', 'error', '-c', code, ...positions], { cwd: folder, encoding: 'utf8' });

  async function imageOf(phaseCenter: string, source: string, flags: string) {
    script(observe, phaseCenter, source);
    const output = await run(`image seen.npz --modes 301x240 --pixel-size 1arcmin,72arcsec --out dirty.fits ${flags}`);
    return { output, ...JSON.parse(script(inspect, source)) };
  }

  test.each([
    ['201.365 -43.019', '203.9 -41.6', '--phase-center 13h25m27.6s,-43d01m08.4s'],
    ['0.5 20', '345 31', '--phase-center 0.5,20 --image-center 23:04:00,30:00:00 --precision single'],
    ['40 89.99999999', '100 88.5', '--phase-center 40,90 --center 1deg,-20arcmin'],
  ])('at %s has a source at %s, with %s', async (phaseCenter, source, flags) => {
    const image = await imageOf(phaseCenter, source, `${flags} --label Zwicky's_ζ`);
    // Half the diagonal of a pixel.
    expect(image.miss).toBeLessThan(0.8);
    expect(image).toMatchObject({ shape: [2, 240, 301], CTYPE1: 'RA---SIN', BUNIT: 'Jy/beam', OBJECT: "Zwicky's_?" });
    expect(image.CDELT1).toBeCloseTo(-1 / 60, 12);
    expect(image.peaks).toEqual([2, 3].map((flux) => expect.closeTo(flux, 0)));
  });

  test('claims no position on the sky where it was given none', async () => {
    expect(await imageOf('0 0', '1 1', '--psf')).toMatchObject({
      miss: null,
      CTYPE1: 'L',
      output: expect.stringContaining('--phase-center'),
    });
  });
});
