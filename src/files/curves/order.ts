/** Columns that no name or pick explains are taken in the order time, value, error, if they cannot be read otherwise. */
import { fewestRows, type Profile, profileOf } from '../scan/profile.js';
import type { Table } from '../scan/table.js';
import { roleOf } from '../table/names.js';
import { AmbiguousTable, askForPick, pickOf } from './reading.js';

/** Errors may be overstated, but not by more than this beside the scatter of the values. */
const mostErrorsToScatter = 5;
const airMasses = { least: 1, most: 10 };

function quantile({ numbers }: Profile, share: number): number {
  return numbers.toSorted((a, b) => a - b)[Math.floor(share * numbers.length)];
}

function mayBeErrorsOf(errors: Profile, values: Profile): boolean {
  const scatter = (quantile(values, 0.9) - quantile(values, 0.1)) / 2;
  return quantile(errors, 0.25) > 0 && quantile(errors, 0.5) <= mostErrorsToScatter * scatter;
}

function mayBeAirMasses(column: Profile): boolean {
  return quantile(column, 0.05) >= airMasses.least && quantile(column, 0.95) <= airMasses.most;
}

/** A reading by what the columns hold, to offer in a refusal. It needs one column that is most like times. */
export function suggestByContent(table: Table, columns: number[]): string | undefined {
  const measured = columns
    .slice(0, 10)
    .filter((column) => roleOf(table.labelOf(column)) !== 'conditions')
    .map((column) => ({ column: [column], ...profileOf(table, column) }))
    .filter(({ isText, countsRows }) => !isText && !countsRows);
  const likeness = ({ isOrdered, mayBeDates }: Profile): number => 2 * Number(isOrdered) + Number(mayBeDates);
  const [times, ...otherTimes] = measured.filter((each) => likeness(each) === Math.max(1, ...measured.map(likeness)));
  const rest = measured.filter((each) => each !== times);
  if (!times || otherTimes.length > 0 || rest.length === 0) return undefined;
  if (rest.length > 2 && !mayBeErrorsOf(rest[1], rest[0])) return undefined;
  const [values, errors] = [rest, rest.toReversed()].find(([a, b]) => !b || mayBeErrorsOf(b, a)) ?? [rest[0]];
  return pickOf(table, { times: times.column, values: values.column, errors: errors?.column });
}

/** The pick that a refusal offers, if there is one. */
export function offer(doubt: string, pick: string | undefined): AmbiguousTable {
  return new AmbiguousTable(
    `${doubt}; ${pick ? `name the ones to use with a pick, such as ${pick}` : askForPick}`,
    pick,
  );
}

interface Ordered {
  times: number;
  values: number;
  errors?: number | undefined;
}

function checkTimes(table: Table, { times, values, errors }: Ordered): void {
  const others = errors === undefined ? [values] : [values, errors];
  const first = profileOf(table, times);
  const name = `column ${table.quoted(times)}`;
  if (errors !== undefined && first.isWhole && !(first.mayBeDates && first.isOrdered)) {
    const [without, asItStands] = [
      pickOf(table, { times: [values], values: [errors] }),
      pickOf(table, { times: [times], values: [values], errors: [errors] }),
    ];
    const fix = `pick ${without} if it does, or ${asItStands} if it is the time`;
    throw new AmbiguousTable(`${name} may count or label the rows; ${fix}`, without);
  }
  if (first.isOrdered || first.mayBeDates) return;
  if (table.source.doubtfulHeader === 'short') {
    const pick = pickOf(table, { times: [times], values: [values], errors: others.slice(1) });
    const doubt = 'the first line may be a title, or a header that leaves out the row numbers';
    throw new AmbiguousTable(`${doubt}; remove it if column 1 is the time, or else pick ${pick}`, pick);
  }
  for (const column of others) {
    const { isOrdered, mayBeDates, numbers } = profileOf(table, column);
    if (!isOrdered && !(mayBeDates && numbers.length >= fewestRows)) continue;
    const doubt = `column ${table.quoted(column)} is ${isOrdered ? 'in order' : 'as large'}, as times are, and ${name} is not`;
    throw offer(doubt, suggestByContent(table, [times, ...others]));
  }
}

function checkErrors(table: Table, times: number, values: number, errors: number): void {
  const [second, third] = [profileOf(table, values), profileOf(table, errors)];
  const fits = mayBeErrorsOf(third, second);
  if (fits && !mayBeAirMasses(third)) return;
  const name = `column ${table.quoted(errors)}`;
  const without = pickOf(table, { times: [times], values: [values] });
  const asItStands = `${pickOf(table, { times: [times], values: [values], errors: [errors] })} if it has the errors`;
  if (!fits && mayBeErrorsOf(second, third)) {
    const swapped = pickOf(table, { times: [times], values: [errors], errors: [values] });
    const fix = `pick ${swapped} if it has the values, ${asItStands}, or ${without} to do without it`;
    throw new AmbiguousTable(`${name} is too large for the errors of column ${table.quoted(values)}; ${fix}`, swapped);
  }
  const doubt = fits ? 'may be errors, or an air mass or a code' : 'does not look like the errors of the values';
  throw new AmbiguousTable(`${name} ${doubt}; pick ${without} to do without it, or ${asItStands}`, without);
}

/** `unnamed` are those of the columns that only their place explains. */
export function checkOrder(table: Table, columns: Ordered, unnamed: number[]): void {
  const { times, values, errors } = columns;
  // A comment such as "V magnitude, time in days" need not list the columns in their order.
  if (unnamed.includes(times) || table.source.doubtfulHeader === 'comment') {
    checkTimes(table, { times, values, errors: errors !== undefined && unnamed.includes(errors) ? errors : undefined });
  }
  if (errors !== undefined && unnamed.includes(errors)) checkErrors(table, times, values, errors);
}
