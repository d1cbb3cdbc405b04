/** What a flag's text means. Each parser throws what Commander reports as a wrong argument. */
import { InvalidArgumentError } from 'commander';
import { parseAngle, parseSkyPosition, type SkyPosition } from '../../formats/angles.js';

function refuse(expected: string): never {
  throw new InvalidArgumentError(`Expected ${expected}.`);
}

export function toNumber(text: string): number {
  return text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : refuse('a number');
}

export function toPositive(text: string): number {
  return toNumber(text) > 0 ? Number(text) : refuse('a number above 0');
}

export function toIndex(text: string): number {
  return /^\d+$/.test(text) ? Number(text) : refuse('a whole number, from 0');
}

/** BART writes sizes with colons. */
export const toNumbers = (text: string): number[] => text.split(/[x,:]/).map(toNumber);

export function toAngles(text: string): number[] {
  const expected = 'an angle in mas, arcsec, arcmin, deg or rad, such as 1.5arcsec';
  return text.split(',').map((angle) => parseAngle(angle) ?? refuse(expected));
}

/** For a field that takes one value for all axes, or one for each. */
export function oneOrEach(parse: (text: string) => number[]): (text: string) => number | number[] {
  return (text) => {
    const values = parse(text);
    return values.length === 1 ? values[0] : values;
  };
}

export function toSkyPosition(text: string): SkyPosition {
  return parseSkyPosition(text) ?? refuse('RA,DEC, such as 13h25m27.6s,-43d01m09s or in degrees 201.365,-43.019');
}

export function toGrid(text: string): object {
  const [start, step, count, ...rest] = text.split(',').map(toNumber);
  return count === undefined || rest.length > 0 ? refuse('START,STEP,COUNT') : { start, step, count };
}

export function toPenalty(text: string): object {
  const [kind, weight, ...rest] = text.split(/[=:,]/);
  return !weight || rest.length > 0 ? refuse('KIND=WEIGHT, such as wavelet=0.01') : { kind, weight: toNumber(weight) };
}

/** For a flag that may be given several times. */
export function joinedByCommas(text: string, earlier: string | undefined): string {
  return earlier ? `${earlier},${text}` : text;
}
