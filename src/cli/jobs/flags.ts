/** An operation's flags, made from its schema, and the fields that they stand for. */
import { type Command, Option } from 'commander';
import { flagOf } from '../../config/load.js';
import { directionCosines, type SkyPosition } from '../../formats/angles.js';
import type { Operation } from '../../spec/operation.js';
import { UsageError } from './exit.js';
import { oneOrEach, toAngles, toGrid, toNumber, toNumbers, toPenalty, toPositive, toSkyPosition } from './values.js';

interface Field {
  type?: string;
  enum?: unknown[];
  description?: string;
}

export type Flags = Record<string, unknown>;

/** A field that is not one word or number. Without `value`, it is the flag of its own name. */
interface CompoundField {
  options(): Option[];
  value?(flags: Flags): unknown;
}

function parsed(flag: string, description: string, parse: (text: string) => unknown): Option {
  return new Option(flag, description).argParser(parse);
}

const single = (...option: Parameters<typeof parsed>): CompoundField => ({ options: () => [parsed(...option)] });

const rangeFlags = ['maxFrequency', 'minFrequency', 'minPeriod', 'maxPeriod', 'samplesPerPeak', 'perCurve'];

/** Each end of the range may be given as a frequency or as a period. */
function frequenciesOf(flags: Flags): unknown {
  if (flags.frequencies) return flags.frequencies;
  const { maxFrequency, minFrequency, minPeriod, maxPeriod } = flags as Record<string, number | undefined>;
  const sampling = { samplesPerPeak: flags.samplesPerPeak, perCurve: flags.perCurve };
  const [least, greatest] = [
    minFrequency ?? (maxPeriod && 1 / maxPeriod),
    maxFrequency ?? (minPeriod && 1 / minPeriod),
  ];
  if (!greatest) {
    throw new UsageError(
      'Say where to search, with --min-period, --max-frequency or --frequencies; a guessed range misses periods',
    );
  }
  if (least && least >= greatest) {
    throw new UsageError(`The range to search is empty: its periods run from ${1 / greatest} up to ${1 / least}`);
  }
  return minPeriod && minFrequency === undefined
    ? { minPeriod, maxPeriod, ...sampling }
    : { max: greatest, min: least, ...sampling };
}

function centerOf({ center, imageCenter, phaseCenter }: Flags): unknown {
  if (!imageCenter) return center;
  if (!phaseCenter) throw new UsageError('--image-center needs --phase-center, from which l and m are measured');
  const [l, m, n] = directionCosines(imageCenter as SkyPosition, phaseCenter as SkyPosition);
  if (n <= 0) throw new UsageError('--image-center: expected a position within 90° of --phase-center');
  return [l, m];
}

export function phaseCenterOption(): Option {
  return parsed(
    '--phase-center <ra,dec>',
    'Where l = m = 0 is on the sky, such as 13h25m27.6s,-43d01m09s',
    toSkyPosition,
  );
}

const compoundFields: Record<string, CompoundField> = {
  modes: single('--modes <sizes>', 'The size on each axis, such as 256x256', toNumbers),
  period: single(
    '--period <lengths>',
    "The period in the nodes' own unit, such as 10, or 10,20 for each axis",
    oneOrEach(toNumbers),
  ),
  penalty: single('--penalty <kind=weight>', 'For compressed sensing, such as wavelet=0.01 or tv=0.01', toPenalty),
  pixelSize: single(
    '--pixel-size <angle>',
    'Such as 1.5arcsec, or a pair for l and m; a bare number is in radians',
    oneOrEach(toAngles),
  ),
  uvwSigns: single('--uvw-signs <u,v,w>', 'Factors for data of another convention, such as 1,1,-1', toNumbers),
  wTerm: { options: () => [new Option('--no-w-term', 'Take the sky as flat, with n = 1')] },
  divideByN: { options: () => [new Option('--no-divide-by-n', 'Leave out the factor 1/n')] },
  window: {
    options: () => [
      parsed('--gaussian <m>', "CUNFFT's Gaussian window with this cut-off, in place of a tolerance", toNumber),
    ],
    value: ({ gaussian }) => (gaussian === undefined ? undefined : { kind: 'gaussian', cutOff: gaussian }),
  },
  center: {
    options: () => [
      phaseCenterOption(),
      parsed('--image-center <ra,dec>', 'Put the middle pixel here on the sky', toSkyPosition).conflicts('center'),
      parsed('--center <l,m>', 'Put it this far east and north of the phase centre, such as 10arcmin,-2deg', toAngles),
    ],
    value: centerOf,
  },
  frequencies: {
    options: () => [
      parsed('--min-period <p>', 'Search down to this, in the unit of the times', toPositive).conflicts('maxFrequency'),
      parsed('--max-period <p>', 'Search up to this', toPositive).conflicts('minFrequency'),
      parsed('--max-frequency <f>', 'Search up to this, in cycles per unit of time', toPositive),
      parsed('--min-frequency <f>', 'Search down to this', toNumber),
      parsed(
        '--samples-per-peak <n>',
        'Frequencies across a peak; 5 by default, and more for over 3 harmonics',
        toPositive,
      ),
      new Option('--per-curve', 'Search each curve on the grid of its own span, whatever the others are'),
      parsed('--frequencies <start,step,count>', 'Search on this grid, in place of a range', toGrid).conflicts(
        rangeFlags,
      ),
    ],
    value: frequenciesOf,
  },
};

function simpleFlag(name: string, { type, enum: choices, description = '' }: Field): Option {
  if (type === 'boolean') return new Option(flagOf(name), description);
  const option = new Option(`${flagOf(name)} <${choices?.join('|') ?? type}>`, description);
  return type === 'string' ? option : option.argParser(toNumber);
}

function schemasOf({ schema }: Operation): [string, Field][] {
  return Object.entries(schema.properties as Record<string, Field>).filter(
    ([name]) => name !== 'operation' && name !== 'inputs',
  );
}

export function addFieldFlags(command: Command, operation: Operation): void {
  command.optionsGroup('Settings:');
  for (const [name, field] of schemasOf(operation)) {
    for (const option of compoundFields[name]?.options() ?? [simpleFlag(name, field)]) command.addOption(option);
  }
}

export function fieldsOf(operation: Operation, flags: Flags): Flags {
  return Object.fromEntries(
    schemasOf(operation).map(([name]) => [name, compoundFields[name]?.value?.(flags) ?? flags[name]]),
  );
}

/** Before a private service is started for nothing, or a large file is sent. */
export function checkFields(operation: Operation, request: object): void {
  const fields = schemasOf(operation).map(([name]) => [name, (request as Flags)[name]]);
  try {
    operation.check(JSON.parse(JSON.stringify({ operation: operation.name, ...Object.fromEntries(fields) })));
  } catch (error) {
    throw new UsageError(
      (error as Error).message.replace(/^(\w+)\.?/, (start, field) => flagOf(field) + (start === field ? '' : ' ')),
    );
  }
}
