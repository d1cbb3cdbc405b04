/** Angles and sky positions as radio astronomers write them. Every result is in radians, or undefined for other text. */

export const degree = Math.PI / 180;

/** Largest first. */
export const angleUnits = { deg: degree, arcmin: degree / 60, arcsec: degree / 3600, mas: degree / 3.6e6 };
const { arcmin, arcsec } = angleUnits;
const units = new Map(
  Object.entries({ ...angleUnits, rad: 1, '°': degree, amin: arcmin, "'": arcmin, asec: arcsec, '"': arcsec }),
);

export interface SkyPosition {
  rightAscension: number;
  declination: number;
}

/** Such as `1.5arcsec`. A bare number is in units of `bare`. */
export function parseAngle(text: string, bare = 1): number | undefined {
  const [, number, unit] = text.trim().match(/^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) *(.*)$/i) ?? [];
  const factor = unit === '' ? bare : units.get(unit);
  return factor && Number(number) * factor;
}

/** Such as 13h25m27.6s, -43d01m09s, -43:01:09 or CASA's -43.01.09. With no h or d, it counts in units of `unmarked`. */
function parseSexagesimal(text: string, unmarked: number): number | undefined {
  const parts = text.trim().match(/^([+-]?)(\d+)([hd°:. ]) *(\d{1,2})[m'′:. ] *(\d{1,2}(?:\.\d*)?)[s"″]?$/);
  if (!parts) return undefined;
  const [, sign, whole, mark, minutes, seconds] = parts;
  if (Number(minutes) >= 60 || Number(seconds) >= 60) return undefined;
  const unit = mark === 'h' ? 15 * degree : 'd°.'.includes(mark) ? degree : unmarked;
  return (sign === '-' ? -unit : unit) * (Number(whole) + Number(minutes) / 60 + Number(seconds) / 3600);
}

/** RA,DEC, or the two with a space between. Bare numbers are degrees, and a right ascension with colons is in hours. */
export function parseSkyPosition(text: string): SkyPosition | undefined {
  const parts = text
    .replaceAll('−', '-')
    .trim()
    .split(text.includes(',') ? ',' : / +/);
  if (parts.length !== 2) return undefined;
  const [rightAscension = Number.NaN, declination = Number.NaN] = [15 * degree, degree].map(
    (unmarked, index) => parseSexagesimal(parts[index], unmarked) ?? parseAngle(parts[index], degree),
  );
  if (!(Math.abs(rightAscension) <= 2 * Math.PI && Math.abs(declination) <= Math.PI / 2)) return undefined;
  // A Measurement Set has right ascensions from -π.
  return { rightAscension: rightAscension + (rightAscension < 0 ? 2 * Math.PI : 0), declination };
}

/** The l, m and n of a position. n is negative on the far side of the sky. */
export function directionCosines({ rightAscension, declination }: SkyPosition, phaseCenter: SkyPosition): number[] {
  const east = rightAscension - phaseCenter.rightAscension;
  const [sine, cosine] = [Math.sin(phaseCenter.declination), Math.cos(phaseCenter.declination)];
  const [polar, meridian] = [Math.sin(declination), Math.cos(declination) * Math.cos(east)];
  return [Math.cos(declination) * Math.sin(east), polar * cosine - meridian * sine, polar * sine + meridian * cosine];
}
