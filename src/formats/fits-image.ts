/** The result of `image` as a FITS file: east to the left, north up, and in flux per beam. */
import { dtypeOf, elementCount } from '../spec/dtype.js';
import type { Job } from '../spec/resources.js';
import { degree, type SkyPosition } from './angles.js';
import { blocksOf, type Floats, type NpyFile } from './floats.js';

export type SkySettings = { modes: number[]; pixelSize: number[]; center: number[] };

/** A real is written with a decimal point, by which readers know it from an integer. */
type Value = boolean | string | number | { real: number };
type Cards = Record<string, Value>;

const recordBytes = 2880;
const cardLength = 80;
const longestText = 68;

/** A header holds only printable ASCII, and a quote within a text is doubled. */
function quoted(text: string): string {
  let body = '';
  for (const letter of text.replace(/[^ -~]/gu, '?')) {
    const longer = body + (letter === "'" ? "''" : letter);
    if (longer.length > longestText) break;
    body = longer;
  }
  return `'${body.padEnd(8)}'`;
}

function formatValue(value: Value): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'object') return value.real.toExponential(16).toUpperCase().padStart(20);
  return (typeof value === 'boolean' ? 'FT'[Number(value)] : String(value)).padStart(20);
}

const paddingAfter = (bytes: number): number => (recordBytes - (bytes % recordBytes)) % recordBytes;

function headerOf(cards: Cards): Buffer {
  const lines = [...Object.entries(cards).map(([key, value]) => `${key.padEnd(8)}= ${formatValue(value)}`), 'END'];
  const text = lines.map((line) => line.padEnd(cardLength)).join('');
  return Buffer.from(text + ' '.repeat(paddingAfter(text.length)), 'ascii');
}

/**
 * l and m are the plane of the SIN projection, whose reference point is the phase centre even if that lies outside the
 * image. Where its position is not known, the axes are l and m themselves.
 */
function coordinateCards({ modes, pixelSize, center }: SkySettings, phaseCenter: SkyPosition | undefined): Cards {
  const [halfL, halfM] = modes.map((size) => Math.floor(size / 2));
  return {
    CTYPE1: phaseCenter ? 'RA---SIN' : 'L',
    CRVAL1: { real: (phaseCenter?.rightAscension ?? 0) / degree },
    CRPIX1: { real: modes[0] - halfL + center[0] / pixelSize[0] },
    CDELT1: { real: -pixelSize[0] / degree },
    CUNIT1: 'deg',
    CTYPE2: phaseCenter ? 'DEC--SIN' : 'M',
    CRVAL2: { real: (phaseCenter?.declination ?? 0) / degree },
    CRPIX2: { real: halfM + 1 - center[1] / pixelSize[1] },
    CDELT2: { real: pixelSize[1] / degree },
    CUNIT2: 'deg',
    // At the north pole LONPOLE's default is 0, which would turn the sky by half a circle.
    ...(phaseCenter && { RADESYS: 'ICRS', LONPOLE: { real: 180 } }),
  };
}

/** What each item is divided by to be in flux per beam, unless the items are too many for the report. */
export function beamSums({ report: { weightSums } }: Job, items: number): number[] | undefined {
  return weightSums?.length === items ? weightSums.map((sum) => sum || 1) : undefined;
}

/** Big-endian rows from south to north, each from east to west. */
function planeBytes(image: Floats, [alongL, alongM]: number[], divisor: number): Buffer {
  const plane = image.slice();
  for (let l = 0; l < alongL; l++) {
    for (let m = 0; m < alongM; m++) plane[m * alongL + alongL - 1 - l] = image[l * alongM + m] / divisor;
  }
  const bytes = Buffer.from(plane.buffer);
  return plane.BYTES_PER_ELEMENT === 4 ? bytes.swap32() : bytes.swap64();
}

export async function* fitsImage(file: NpyFile, job: Job, phaseCenter?: SkyPosition): AsyncIterable<Buffer> {
  const settings = job.settings as SkySettings;
  const leading = file.shape.slice(0, -2);
  const sizes = [...settings.modes, ...leading.toReversed()];
  const { itemBytes } = dtypeOf(file.descr);
  const sums = beamSums(job, elementCount(leading));
  yield headerOf({
    SIMPLE: true,
    BITPIX: -8 * itemBytes,
    NAXIS: sizes.length,
    ...Object.fromEntries(sizes.map((size, axis) => [`NAXIS${axis + 1}`, size])),
    ...coordinateCards(settings, phaseCenter),
    ...(sums && { BUNIT: 'Jy/beam' }),
    ...(job.spec.label && { OBJECT: job.spec.label }),
    ORIGIN: 'nfft-service',
  });
  let item = 0;
  for await (const image of blocksOf(file, 0, elementCount(sizes), elementCount(settings.modes))) {
    yield planeBytes(image, settings.modes, sums?.[item++] ?? 1);
  }
  yield Buffer.alloc(paddingAfter(elementCount(sizes) * itemBytes));
}
