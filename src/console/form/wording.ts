/** What the form says beyond the schemas. A field or an input that is not here still appears, under its own name. */

interface Wording {
  caption?: string;
  unit?: string;
  example?: string;
  /** Shown at once, as required fields are. The others are under "More settings". */
  isMain?: true;
}

const time = 'unit of time';
const perTime = `cycles per ${time}`;

export const fieldWording: Record<string, Wording | undefined> = {
  label: { isMain: true },
  modes: { example: '256x256', isMain: true },
  units: { caption: 'units of the nodes', isMain: true },
  period: { unit: 'unit of the nodes', example: '10 or 10x20', isMain: true },
  iterations: { isMain: true },
  regularization: { isMain: true },
  penalty: { isMain: true },
  harmonics: { isMain: true },
  'frequencies.max': { caption: 'highest frequency', unit: perTime, example: '24' },
  'frequencies.min': { caption: 'lowest frequency', unit: perTime },
  'frequencies.minPeriod': { caption: 'shortest period', unit: time },
  'frequencies.maxPeriod': { caption: 'longest period', unit: time },
  'frequencies.start': { unit: perTime },
  'frequencies.step': { unit: perTime },
  power: { caption: 'keep the spectra' },
  pixelSize: { unit: 'radians', example: '1e-5' },
  center: { unit: 'direction cosines', example: '0, 0' },
  psf: { caption: 'point spread function', isMain: true },
  deadlineMs: { caption: 'deadline', unit: 'ms' },
};

/** With the unit of the times in it, where their file states one. */
export function unitOf(path: string, timeUnit = time): string | undefined {
  return fieldWording[path]?.unit?.replace(time, () => (timeUnit === 'd' ? 'day' : timeUnit));
}

export function spacedName(name: string): string {
  return name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital}`).toLowerCase();
}

export function captionOf(path: string): string {
  return fieldWording[path]?.caption ?? spacedName(path.slice(path.lastIndexOf('.') + 1));
}

/** Fields that a schema leaves optional only because one of these inputs can stand in for them. */
export const impliedBy: Record<string, string[] | undefined> = { modes: ['coefficients', 'sensitivities', 'model'] };

export const inputHints: Record<string, string | undefined> = {
  nodes: '(M, d) positions',
  samples: '(…, M) values at the nodes',
  coefficients: '(…, N₁…) an image or a spectrum',
  weights: 'one for each node or visibility',
  sensitivities: '(coils, N₁…) coil maps',
  initial: 'the image to start from',
  prior: 'the image to stay near',
  targets: '(K, d) frequencies',
  times: '(M) in any unit',
  values: '(M) measurements',
  errors: '(M) in the unit of the values',
  offsets: '(curves + 1) where each curve starts',
  bands: '(M) each gets its own mean',
  ids: 'the object of each curve',
  uvw: '(rows, 3) in metres',
  channels: '(channels) in Hz',
  visibilities: '(…, rows, channels)',
  flags: 'nonzero leaves a visibility out',
  model: '(…, N₁, N₂) to subtract',
  image: '(…, N₁, N₂) the sky',
};

/** Other words by which files and their arrays go. */
export const inputAliases: Record<string, string[] | undefined> = {
  nodes: ['traj', 'trajectory', 'coord', 'coords', 'points'],
  samples: ['ksp', 'kspace', 'kdata'],
  weights: ['dcf', 'weight', 'wgt'],
  sensitivities: ['sens', 'maps', 'mps', 'smaps'],
  times: ['t', 'time', 'mjd'],
  values: ['mag', 'flux'],
  errors: ['err', 'error', 'dy', 'magerr'],
  channels: ['freq', 'freqs'],
  visibilities: ['vis'],
};
