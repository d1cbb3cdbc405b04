/** What a command does with a completed job: files, a picture, and the report. */
import { writeFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { convergenceWarning } from '../../client/outcome.js';
import { flagOf } from '../../config/load.js';
import type { SkyPosition } from '../../formats/angles.js';
import type { BartScan } from '../../formats/bart-scan.js';
import type { PictureRequest } from '../../picture/job.js';
import type { Job } from '../../spec/resources.js';
import { UsageError } from './exit.js';
import { checkTarget, formatOf, formats, formatsOf, listEndings, replaceFile, writeOutput } from './outputs.js';
import {
  chosenOutput,
  curveNames,
  defaultOutput,
  findCurve,
  type OutputFlags,
  printTables,
  tablesAsJson,
} from './periods.js';
import { curveFailures, describeJob } from './report.js';
import { type Session, warn } from './session.js';
import { toIndex } from './values.js';

export interface DeliveryFlags extends OutputFlags, PictureRequest {
  out?: string;
  plot?: string;
  curve?: string;
  json?: boolean;
  phaseCenter?: SkyPosition;
}

const pictureFlags = ['curve', 'item', 'slice', 'view'] as const;

/** Without an operation, the flags for a job of any. */
export function addDeliveryFlags(command: Command, operation?: string): Command {
  const isAny = (...names: string[]): boolean => !operation || names.includes(operation);
  command
    .optionsGroup('Results:')
    .option('-o, --out <file>', `Write the result as ${listEndings(operation ? formatsOf(operation) : formats)}`);
  if (isAny('periodogram'))
    command.option('--periods', "Write a row for each curve's period, as is done where there are ids");
  command.option('--plot <file.png>', 'Draw the result');
  if (isAny('periodogram')) command.option('--curve <id>', 'Draw this curve, and not the first');
  if (operation !== 'periodogram')
    command.option('--item <index>', 'Draw this item of a batch, counted from 0', toIndex);
  if (isAny('adjoint', 'normal', 'inverse')) {
    command.option('--slice <index>', "Draw this slice along a volume's first axis, and not the middle one", toIndex);
  }
  if (isAny('inverse')) {
    command.addOption(new Option('--view <view>', "Draw the solver's progress").choices(['residuals', 'objective']));
  }
  return command;
}

export function checkDelivery(flags: DeliveryFlags, operation?: string): void {
  checkTarget('--out', flags.out, operation ? formatsOf(operation) : formats);
  checkTarget('--plot', flags.plot, ['png']);
  if (flags.out) chosenOutput(flags);
  const idle = pictureFlags.find((name) => flags[name] !== undefined && !flags.plot);
  if (idle) throw new UsageError(`${flagOf(idle)} says what --plot draws, so it needs --plot`);
}

/** Returns which output it saved. */
async function save(session: Session, job: Job, path: string, flags: DeliveryFlags, scan?: BartScan): Promise<string> {
  const output = chosenOutput(flags) ?? (job.outputs.peaks ? defaultOutput(job) : Object.keys(job.outputs)[0]);
  if (!job.outputs[output]) throw new UsageError(`${flagOf(output)}: the job has no such result`);
  const format = formatOf(path);
  const { phaseCenter } = flags;
  if (output === 'periods' && (format === 'csv' || format === 'json')) {
    await replaceFile(path, (draft) => session.client.savePeriods(job, draft, format, session));
  } else {
    await writeOutput(session, job, output, { path, scan, phaseCenter });
  }
  if (format === 'fits' && !phaseCenter) warn(`${path} has l and m for its axes; --phase-center gives it RA and Dec`);
  return output;
}

async function draw(
  session: Session,
  job: Job,
  path: string,
  { view, curve, item, slice }: DeliveryFlags,
): Promise<void> {
  const index = curve !== undefined && job.outputs.peaks ? await findCurve(session, job, curve) : item;
  const png = await session.client.picture(job, view, { item: index, slice, signal: session.signal });
  await replaceFile(path, (draft) => writeFile(draft, png));
}

/** `scan` is what the job's inputs were, if they were BART's. */
export async function deliver(session: Session, job: Job, flags: DeliveryFlags, scan?: BartScan): Promise<void> {
  const { out, plot, json } = flags;
  const isPeriodogram = Boolean(job.outputs.peaks);
  const saved = out && (await save(session, job, out, flags, scan));
  const names = isPeriodogram ? await curveNames(session, job) : undefined;
  if (json) {
    session.print(JSON.stringify({ ...job, ...(isPeriodogram && (await tablesAsJson(session, job))) }));
  } else {
    session.print(describeJob(job, { names, ...(out && saved && { files: { [saved]: out } }) }));
    if (isPeriodogram) await printTables(session, job, saved);
  }
  // Last, so that a wrong --curve or --item does not cost the result.
  if (plot) await draw(session, job, plot, flags);
  const warning = convergenceWarning(job);
  if (warning) warn(warning);
  const failures = curveFailures(job, names);
  if (failures) throw new Error(failures);
}
