/** The commands that run jobs and look after them. */
import { type Command, Option } from 'commander';
import { pickHelp } from '../../files/picks.js';
import type { Operation } from '../../spec/operation.js';
import { operations } from '../../spec/operations/index.js';
import { type Job, type JobStatus, jobStatuses } from '../../spec/resources.js';
import { prepareBatch } from './batch.js';
import { addDeliveryFlags, checkDelivery, type DeliveryFlags, deliver } from './deliver.js';
import { exitCodes, exitHelp, UsageError } from './exit.js';
import { addOperationFlags, type Flags, requestOf, toNumber } from './flags.js';
import { formats } from './outputs.js';
import { describeJob, formatTable, formatTime } from './report.js';
import { runSession, type Session, serviceUrl } from './session.js';

type Work = (session: Session) => Promise<void>;
type JobFlags = Flags & DeliveryFlags & { url?: string; backend?: string; wait: boolean };

function addCommonFlags(command: Command, otherwise: string): Command {
  return command
    .optionsGroup('Options:')
    .option('--url <url>', `The service (NFFT_URL), whose key is read from NFFT_API_KEY; otherwise ${otherwise}`)
    .option('--json', 'Print JSON')
    .addHelpText('after', exitHelp)
    .exitOverride(({ exitCode }) => process.exit(exitCode && exitCodes.badInput));
}

function prepareJob(operation: Operation, data: string | undefined, flags: JobFlags): Work {
  const { out, plot, json, wait } = flags;
  const searches = operation.name === 'periodogram';
  const request = requestOf(operation, data, { ...flags, ...(searches && plot && { power: true }) });
  checkDelivery(flags);
  if (!wait && (out || plot || !serviceUrl(flags))) {
    throw new UsageError('--no-wait needs --url or NFFT_URL, and leaves --out and --plot to `nfft jobs get`');
  }
  if (!serviceUrl(flags) && !out && !plot && !searches && !flags.verify) {
    throw new UsageError('A private service keeps nothing, so name a file for the result with --out or --plot');
  }
  return async (session) => {
    if (wait) return deliver(session, await session.client.complete(request, session), flags);
    const job = await session.client.submit(request, session);
    session.print(json ? JSON.stringify(job) : job.id);
  };
}

function addOperationCommand(program: Command, operation: Operation): void {
  const { name, schema } = operation;
  const command = program
    .command(name)
    .description((schema as { description?: string }).description ?? '')
    .argument('[file]', 'A .npz file or a table that holds several inputs')
    .addHelpText('after', `\nExample:\n  nfft ${name} ${operation.commandExample}`);
  addOperationFlags(command, operation, pickHelp);
  addCommonFlags(addDeliveryFlags(command), 'a private one starts for this call')
    .option('--no-wait', "Print the job's id once it is queued")
    .action((data: string | undefined, flags: JobFlags) =>
      runSession({ ...flags, mayBePrivate: true }, () => prepareJob(operation, data, flags)),
    );
}

function listJobs({ status, limit, json }: { status?: JobStatus; limit: number; json?: boolean }): Work {
  return async ({ client, print }) => {
    const jobs: Job[] = [];
    for await (const job of client.jobs(status)) if (jobs.push(job) >= limit) break;
    const rows = jobs.map((job) => {
      const { total } = job.timings;
      return [job.id, job.spec.operation, job.status, job.createdAt, total === undefined ? '' : formatTime(total, job)];
    });
    print(
      json ? JSON.stringify(jobs) : formatTable([['id', 'operation', 'status', 'created', 'total'], ...rows], false),
    );
  };
}

function addJobsCommand(program: Command): void {
  const jobs = program.command('jobs').description('List, show, fetch, cancel or delete your jobs on a service');
  const add = (name: string, description: string): Command =>
    addCommonFlags(
      jobs.command(name, { isDefault: name === 'list' }).description(description),
      'port 8080 of this machine',
    );

  add('list', 'List jobs, newest first')
    .addOption(new Option('--status <status>', 'Only these').choices(jobStatuses))
    .option('--limit <count>', 'At most so many', toNumber, 20)
    .action((flags) => runSession(flags, () => listJobs(flags)));

  addDeliveryFlags(add('get <id>', 'Wait for a job, and fetch its result'))
    .option('--power', "Write a periodogram's spectra in place of its peaks")
    .action((id: string, flags) =>
      runSession(flags, () => {
        checkDelivery(flags);
        return async (session) => {
          const job = await session.client.wait({ id }, session);
          if (flags.power && !job.outputs.power) throw new UsageError('--power: the job was submitted without it');
          await deliver(session, job, flags);
        };
      }),
    );

  const actions = {
    show: ['Show a job as it stands', ({ client }, id) => client.job(id)],
    cancel: ['Cancel a job', ({ client }, id) => client.cancel({ id })],
    delete: ['Delete a job and its arrays', ({ client }, id) => client.deleteJob({ id })],
  } satisfies Record<string, [string, (session: Session, id: string) => Promise<Job | void>]>;
  for (const [name, [description, act]] of Object.entries(actions)) {
    add(`${name} <id>`, description).action((id: string, flags) =>
      runSession(flags, () => async (session) => {
        const job = await act(session, id);
        if (job) session.print(flags.json ? JSON.stringify(job) : describeJob(job));
      }),
    );
  }
}

export function addJobCommands(program: Command): void {
  for (const operation of operations) addOperationCommand(program, operation);
  const batch = program
    .command('batch')
    .description('Run many jobs; a file that several share travels once')
    .argument('<jobs.json>', 'A list of specs, in which an input may be the path of a file, relative to this one')
    .requiredOption('-o, --out-dir <folder>', 'Gets INDEX-OUTPUT.FORMAT for each job')
    .addOption(new Option('--format <format>', 'Of the results').choices(formats).default('npy'));
  addCommonFlags(batch, 'a private one starts for this call').action((file: string, flags) =>
    runSession({ ...flags, mayBePrivate: true }, () => prepareBatch(file, flags)),
  );
  addJobsCommand(program);
}
