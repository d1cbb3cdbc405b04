/** Looks a column's name up among the usual ones. */
import { errorAffixes, usualNames } from './layouts.js';

export type Role = keyof typeof usualNames;

const roles = new Map(
  Object.entries(usualNames).flatMap(([role, names]) => names.map((name) => [name, role as Role] as const)),
);

/** A name as the layouts have it. "HJD-2450000 (d)" is `hjd`. */
export function plainName(label = ''): string {
  return label
    .slice(0, 200)
    .toLowerCase()
    .replace(/[([].*|- ?24\d{5}(\.\d*)?/g, '')
    .replace(/[^\p{L}\p{N}]/gu, '');
}

export function roleOf(label: string | undefined): Role | undefined {
  return roles.get(plainName(label));
}

/** The plain names that the error of this column may have. */
export function errorNames(label: string | undefined): string[] {
  const name = plainName(label);
  if (name === '') return [];
  return [...errorAffixes.before.map((affix) => affix + name), ...errorAffixes.after.map((affix) => name + affix)];
}
