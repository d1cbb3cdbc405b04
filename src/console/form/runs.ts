/** The jobs that a draft stands for: one, or one for each of several files and each value of a swept field. */
import {
  type Attachment,
  type Draft,
  givenBy,
  inputNames,
  operationOf,
  severalInputs,
  sourceOf,
  takesCurves,
} from './draft.js';
import { formatPicks, parsePicks } from './picks.js';
import { FieldError, fieldsOf, leavesOf, type Texts, valuesOf } from './schema.js';
import { impliedBy } from './wording.js';

export interface Run {
  spec: { label?: string; inputs: Record<string, { id: string }> };
  /** By role. */
  files: Record<string, File>;
}

const mostLabelCharacters = 200;

export function usedAttachments(current: Draft): Attachment[] {
  const { inputs } = operationOf(current);
  return current.attachments.filter(({ role }) => role === severalInputs || role in inputs);
}

/** Without the entries for inputs that only other operations take, or that come from elsewhere. */
export function pickOf(current: Draft, attachment: Attachment): string {
  const { inputs } = operationOf(current);
  const applies = (name: string): boolean =>
    !inputNames().includes(name) ||
    (name in inputs && (sourceOf(current, name)?.attachment ?? attachment) === attachment);
  return formatPicks(Object.fromEntries(Object.entries(parsePicks(attachment.pick)).filter(([name]) => applies(name))));
}

/** Whether a field that the schema leaves optional is needed all the same, as no input stands in for it. */
export function isNeeded(current: Draft, path: string): boolean {
  const { inputs } = operationOf(current);
  const mayGive = (input: string): boolean =>
    input in inputs && (!inputs[input].optional || sourceOf(current, input) !== undefined || isUnread(current));
  return impliedBy[path]?.some(mayGive) === false;
}

/** Only the service can say what a file gives that was too large to inspect, or whose columns it would not take. */
function isUnread(current: Draft): boolean {
  const isCurve = takesCurves(operationOf(current));
  return current.attachments.some(
    ({ role, summary }) => role === severalInputs && (!summary || (isCurve && summary.refusal)),
  );
}

function checkInputs(current: Draft): void {
  const operation = operationOf(current);
  const unplaced = current.attachments.find(({ role }) => !role);
  if (unplaced) throw new Error(`Say which input ${unplaced.name} is, or remove it.`);
  if (isUnread(current)) return;
  const idle = usedAttachments(current).find((each) => Object.keys(givenBy(each, operation)).length === 0);
  if (idle) throw new Error(`${idle.name} gives ${operation.name} nothing. Pick from it, or remove it.`);
  for (const [input, { optional }] of Object.entries(operation.inputs)) {
    if (optional || sourceOf(current, input)) continue;
    throw new FieldError(`inputs.${input}`, `${operation.name} needs ${input}. Choose a file for it.`);
  }
}

/** One curve's spectrum is small, and is kept so that it can be drawn and saved without a worker. */
function presetsOf(current: Draft): Texts {
  const isOneCurve = takesCurves(operationOf(current)) && !['offsets', 'ids'].some((input) => sourceOf(current, input));
  const { power, 'frequencies.perCurve': perCurve } = current.texts;
  return isOneCurve && !isUnread(current) && !power && perCurve !== 'true' ? { power: 'true' } : {};
}

function sweptTexts(current: Draft): Texts[] {
  const { path, values } = current.sweep;
  if (!leavesOf(fieldsOf(operationOf(current), current.texts)).some((field) => field.path === path)) return [{}];
  const texts = values.split(/[\s,;]+/).filter(Boolean);
  if (texts.length === 0) throw new FieldError('sweep', `Give the values that ${path} is to take.`);
  return texts.map((text) => ({ [path]: text }));
}

/** The user's label, and what tells this job from the others of its batch. */
function labelOf({ label }: Texts, file: File | undefined, swept: Texts): string | undefined {
  const words = [label?.trim(), file?.name, ...Object.entries(swept).map((pair) => pair.join(' '))];
  return Array.from(words.filter(Boolean).join(', ')).slice(0, mostLabelCharacters).join('') || undefined;
}

export function runsOf(current: Draft): Run[] {
  checkInputs(current);
  const operation = operationOf(current);
  const used = usedAttachments(current);
  const inputs = Object.fromEntries(used.flatMap(({ role, storedId: id }) => (id ? [[role, { id }]] : [])));
  const many = used.filter(({ files }) => files.length > 1);
  if (many.some(({ files }) => files.length !== many[0].files.length)) {
    const counts = many.map(({ role, files }) => `${files.length} for ${role}`).join(' and ');
    throw new Error(`Files are paired in the order of their names, but there are ${counts}.`);
  }
  return Array.from({ length: many[0]?.files.length ?? 1 }).flatMap((_, index) =>
    sweptTexts(current).map((swept) => {
      const texts = { ...current.texts, ...presetsOf(current), ...swept };
      const fields = fieldsOf(operation, texts).map((field) => ({
        ...field,
        isRequired: field.isRequired || isNeeded(current, field.path),
      }));
      const label = labelOf(texts, many[0]?.files[index], swept);
      return {
        spec: { operation: operation.name, ...valuesOf(fields, texts), label, inputs },
        files: Object.fromEntries(
          used.flatMap(({ role, files }) => (files[0] ? [[role, files[index] ?? files[0]]] : [])),
        ),
      };
    }),
  );
}
