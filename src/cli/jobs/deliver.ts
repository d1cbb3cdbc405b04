/** What a command does with a completed job: files, a picture, and the report. */
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { convergenceWarning } from '../../client/outcome.js';
import type { Job } from '../../spec/resources.js';
import { checkTarget, formats, peakColumns, peakRows, replaceFile, writeOutput } from './outputs.js';
import { curveFailures, describeJob, formatTable } from './report.js';
import { type Session, warn } from './session.js';

export interface DeliveryFlags {
  out?: string;
  plot?: string;
  json?: boolean;
  power?: boolean;
}

const shownPeaks = 50;
/** Enough to tell the steps of a pulsar search apart. */
const frequencyDigits = 13;

export function addDeliveryFlags(command: Command): Command {
  return command
    .optionsGroup('Results:')
    .option('-o, --out <file>', 'Write the result as .npy, .csv or .json')
    .option('--plot <file.png>', 'Draw the result');
}

export function checkDelivery({ out, plot }: DeliveryFlags): void {
  checkTarget('--out', out, formats);
  checkTarget('--plot', plot, ['png']);
}

function describePeaks(rows: number[][]): string {
  const cells = rows
    .slice(0, shownPeaks)
    .map(([curve, frequency, period, power]) => [
      String(curve),
      frequency.toPrecision(frequencyDigits),
      period.toPrecision(frequencyDigits),
      power.toPrecision(9),
    ]);
  const more = rows.length > shownPeaks ? `\nand ${rows.length - shownPeaks} more; --out and --json have them all` : '';
  return formatTable([peakColumns, ...cells]) + more;
}

export async function deliver(session: Session, job: Job, { out, plot, json, power }: DeliveryFlags): Promise<void> {
  const { client, print } = session;
  const { outputs } = job;
  if (out) await writeOutput(session, job, (power && outputs.power) || Object.values(outputs)[0], out);
  if (plot) await replaceFile(plot, async (draft) => writeFile(draft, await client.picture(job)));
  const rows = outputs.peaks && peakRows(await client.download(outputs.peaks, session));
  if (json) {
    const peaks = rows?.map((row) => Object.fromEntries(row.map((value, at) => [peakColumns[at], value])));
    print(JSON.stringify({ ...job, peaks }));
  } else {
    print(describeJob(job) + (rows ? `\n\n${describePeaks(rows)}` : ''));
  }
  const warning = convergenceWarning(job);
  if (warning) warn(warning);
  const failures = curveFailures(job);
  if (failures) throw new Error(failures);
}
