/** The job that is being put together. It lives outside the form, and so outlasts a visit to another page. */
import { signal } from '@preact/signals';
import type { FileSummary } from '../../files/summary-schema.js';
import type { Job, JobInput } from '../../spec/resources.js';
import { parsePicks } from './picks.js';
import { type Operation, type Texts, textsOf } from './schema.js';

/** The role of a table or a .npz file that holds several inputs. */
export const severalInputs = 'data';

/** An array of the service, or files of the user. Several files in one attachment make a job each. */
export interface Attachment {
  key: number;
  name: string;
  /** An input's name or `severalInputs`; empty while it is not known. */
  role: string;
  storedId?: string;
  files: File[];
  /** Of the first file. */
  summary?: FileSummary;
  /** Why it cannot be used as it is. */
  problem?: string;
  pick: string;
  where: string;
}

export interface Draft {
  operation: string;
  texts: Texts;
  attachments: Attachment[];
  /** A field that takes each of several values in turn. */
  sweep: { path: string; values: string };
  /** What the console did by itself when files came. */
  notice?: string;
}

export const emptyDraft: Draft = { operation: 'adjoint', texts: {}, attachments: [], sweep: { path: '', values: '' } };
export const draft = signal(emptyDraft);
export const operations = signal<Operation[]>([]);

export function operationOf({ operation }: { operation: string }): Operation {
  return operations.value.find(({ name }) => name === operation) as Operation;
}

export const inputNames = (): string[] => [...new Set(operations.value.flatMap(({ inputs }) => Object.keys(inputs)))];

export function change(changes: Partial<Draft>): void {
  draft.value = { ...draft.value, ...changes };
}

export function changeTexts(texts: Texts): void {
  change({ texts: { ...draft.value.texts, ...texts } });
}

export function changeAttachment(key: number, changes: Partial<Attachment>): void {
  change({ attachments: draft.value.attachments.map((each) => (each.key === key ? { ...each, ...changes } : each)) });
}

export function detach(key: number): void {
  change({ attachments: draft.value.attachments.filter((each) => each.key !== key), notice: undefined });
}

let lastKey = 0;
export function newAttachment(given: Pick<Attachment, 'name'> & Partial<Attachment>): Attachment {
  return { key: ++lastKey, role: '', files: [], pick: '', where: '', ...given };
}

/** A job of an earlier release tells only the ids of its inputs. */
export function storedAttachment(role: string, array: Pick<JobInput, 'id'> & Partial<JobInput>): Attachment {
  const { id, shape, dtype, name = 'a stored array', columns } = array;
  const summary: FileSummary | undefined = shape && dtype && { format: 'npy', arrays: [{ name: '', shape, dtype }] };
  return newAttachment({ role, name: columns ? `${name}: ${columns.join(', ')}` : name, storedId: id, summary });
}

/** Starts from a job's settings and its stored inputs. */
export function startFrom({ spec: { inputs = {}, ...spec }, inputs: described }: Job): void {
  const attachments = Object.entries(inputs as Record<string, { id: string }>).map(([role, input]) =>
    storedAttachment(role, described?.[role] ?? input),
  );
  const texts = textsOf(operationOf(spec).schema, spec);
  // One curve's spectrum is kept anyway, and the next table may have too many curves for that.
  if (texts.power === 'true' && !('offsets' in inputs)) delete texts.power;
  draft.value = { ...emptyDraft, operation: spec.operation, texts, attachments };
}

/** The one array that an attachment is, where that is known. */
export function arrayOf({ name, summary }: Attachment): { name: string; shape: number[]; dtype: string } | undefined {
  return summary?.format === 'npy' && summary.arrays ? { ...summary.arrays[0], name } : undefined;
}

/** Of a file that was too large to inspect, only the name tells. */
export function isTable({ name, files, summary }: Attachment): boolean {
  return summary ? summary.table !== undefined : !/\.np[yz]$/i.test(files[0]?.name ?? name);
}

/** Its inputs are the columns of one table, whose rows belong together. */
export const takesCurves = ({ inputs }: Operation): boolean => 'times' in inputs;

/** For each input that an attachment gives an operation, the columns or the array that it comes from, if any. */
export function givenBy({ role, summary, pick }: Attachment, { inputs }: Operation): Record<string, string> {
  if (role !== severalInputs) return role in inputs ? { [role]: '' } : {};
  const found = [
    ...(summary?.arrays ?? []).map(({ name }) => [name, name]),
    ...Object.entries(summary?.curve?.columns ?? {}).map(([input, columns]) => [input, columns.join(':')]),
  ];
  const sources = Object.entries<string>({ ...Object.fromEntries(found), ...parsePicks(pick) });
  return Object.fromEntries(sources.filter(([input, source]) => input in inputs && source));
}

/** Where an input comes from. A file of its own goes before one that holds several. */
export function sourceOf(current: Draft, input: string): { attachment: Attachment; part: string } | undefined {
  const operation = operationOf(current);
  const attachment =
    current.attachments.find(({ role }) => role === input) ??
    current.attachments.find((each) => input in givenBy(each, operation));
  return attachment && { attachment, part: givenBy(attachment, operation)[input] };
}
