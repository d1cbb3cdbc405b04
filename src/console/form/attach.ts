/** Taking files into the draft. What a new file stands for replaces the old, so no job mixes the two unseen. */
import { signal } from '@preact/signals';
import type { JobInput } from '../../spec/resources.js';
import { counted } from '../parts/format.js';
import {
  type Attachment,
  change,
  changeAttachment,
  draft,
  givenBy,
  isTable,
  newAttachment,
  operationOf,
  severalInputs,
  storedAttachment,
  takesCurves,
} from './draft.js';
import { guessOperation, guessPick, guessRole } from './guess.js';
import { inspect } from './inspect.js';
import type { Operation } from './schema.js';

/** The file that is being looked at, and how much of it has been sent for that. */
export const inspection = signal<{ name: string; share: number } | undefined>(undefined);

let lastChange: Promise<void> = Promise.resolve();

/** Files take their places in the order in which they came, however long each takes to inspect. */
function inTurn(act: () => Promise<void>): void {
  lastChange = lastChange.then(act, act).finally(() => {
    inspection.value = undefined;
  });
}

/** Resolves once every file that was chosen is in the draft. */
export const filesSettled = (): Promise<void> => lastChange;

function inspectWatched(attachment: Attachment): ReturnType<typeof inspect> {
  const onProgress = (share: number): void => {
    inspection.value = { name: attachment.name, share };
  };
  onProgress(0);
  return inspect(attachment, { onProgress });
}

function replaces(newer: Attachment, older: Attachment, operation: Operation): boolean {
  if (!newer.role || !older.role) return newer.name === older.name;
  if (newer.role === older.role) return true;
  if (newer.role === severalInputs) {
    return older.role in (takesCurves(operation) ? operation.inputs : givenBy(newer, operation));
  }
  const isCurveTable = older.role === severalInputs && takesCurves(operation) && isTable(older);
  return isCurveTable && newer.role in operation.inputs;
}

function place(arrived: Attachment[], operation: Operation): void {
  const before = draft.value;
  const isSwitch = operation.name !== before.operation;
  const older = before.attachments;
  const gone = older.filter(
    (each) =>
      arrived.some((newer) => replaces(newer, each, operation)) ||
      (isSwitch && Object.keys(givenBy(each, operation)).length === 0),
  );
  const goneNames = [...new Set(gone.map(({ name }) => name))].filter(
    (name) => !arrived.some((each) => each.name === name),
  );
  const notices = [
    isSwitch && `This looks like a job for ${operation.name}, so that is chosen.`,
    goneNames.length > 0 && `No longer used: ${goneNames.join(', ')}.`,
  ];
  change({
    operation: operation.name,
    attachments: [...older.filter((each) => !gone.includes(each)), ...arrived],
    notice: notices.filter(Boolean).join(' '),
  });
}

/** Files of one role become one attachment, in the order of their names. */
function grouped(attachments: Attachment[]): Attachment[] {
  const groups = new Map<string | number, Attachment>();
  for (const each of attachments.toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))) {
    const first = groups.get(each.role || each.key);
    const files = [...(first?.files ?? []), ...each.files];
    const name = first ? `${files[0].name} and ${counted(files.length - 1, 'more file')}` : each.name;
    groups.set(each.role || each.key, { ...(first ?? each), files, name });
  }
  return [...groups.values()];
}

/** Without a `role`, each file's is guessed. `keep` has the picks of a file that is chosen again. */
export function attach(files: File[], role = '', keep?: Pick<Attachment, 'pick' | 'where'>): void {
  inTurn(async () => {
    const fresh = files.map((file) => newAttachment({ name: file.name, files: [file], role, ...keep }));
    const inspected: Attachment[] = [];
    for (const each of role ? grouped(fresh) : fresh) inspected.push({ ...each, ...(await inspectWatched(each)) });
    const all = [...inspected, ...draft.value.attachments];
    const arrived = grouped(
      inspected.map((each) => {
        const itsRole = role || guessRole(each, all);
        return { ...each, role: itsRole, pick: each.pick || (itsRole === severalInputs ? guessPick(each) : '') };
      }),
    );
    const current = operationOf(draft.value);
    const isForOneInput = role && role !== severalInputs;
    place(
      arrived,
      isForOneInput ? current : guessOperation(current, arrived, [...arrived, ...draft.value.attachments]),
    );
  });
}

export function attachStored(role: string, array: JobInput): void {
  inTurn(async () => place([storedAttachment(role, array)], operationOf(draft.value)));
}

export function reassign(attachment: Attachment, role: string): void {
  const moved = { ...attachment, role, pick: role === severalInputs ? guessPick(attachment) : '' };
  const attachments = draft.value.attachments.map((each) => {
    if (each.key === moved.key) return moved;
    // The file that had this role is kept, since the two may only have been mixed up.
    return role && replaces(moved, each, operationOf(draft.value)) ? { ...each, role: '' } : each;
  });
  change({ attachments, notice: undefined });
}

/** Changes which columns and rows are taken. For a curve, the service then says what it makes of that. */
export function repick(attachment: Attachment, changes: Partial<Pick<Attachment, 'pick' | 'where'>>): void {
  changeAttachment(attachment.key, changes);
  if (attachment.role !== severalInputs || !takesCurves(operationOf(draft.value))) return;
  inTurn(async () => changeAttachment(attachment.key, await inspectWatched({ ...attachment, ...changes })));
}
