/** The commands that run jobs and look after them. */
import { type Command, Option } from 'commander';
import type { JobRequest } from '../../client/types.js';
import type { Operation } from '../../spec/operation.js';
import { operations } from '../../spec/operations/index.js';
import { type Job, type JobStatus, jobStatuses } from '../../spec/resources.js';
import { readBartFiles } from './bart.js';
import { prepareBatch } from './batch.js';
import { addDeliveryFlags, checkDelivery, type DeliveryFlags, deliver } from './deliver.js';
import { exitCodes, exitHelp, UsageError } from './exit.js';
import { addFieldFlags, checkFields, type Flags, fieldsOf, phaseCenterOption } from './flags.js';
import { addInputFlags, inputsOf } from './inputs.js';
import { formats } from './outputs.js';
import { describeJob, formatTable, formatTime, inputNames } from './report.js';
import { runSession, type Session, serviceUrl, type Work, type Workspace } from './session.js';
import { toNumber } from './values.js';

type JobFlags = Flags & DeliveryFlags & { url?: string; backend?: string; wait: boolean };

function addCommonFlags(command: Command, otherwise: string): Command {
  return command
    .configureHelp({ minWidthToWrap: 24 })
    .optionsGroup('Options:')
    .option('--url <url>', `The service (NFFT_URL), whose key is read from NFFT_API_KEY; otherwise ${otherwise}`)
    .option('--json', 'Print JSON')
    .addHelpText('after', exitHelp)
    .exitOverride(({ exitCode }) => process.exit(exitCode && exitCodes.badInput));
}

async function prepareJob(
  operation: Operation,
  data: string | undefined,
  flags: JobFlags,
  workspace: Workspace,
): Promise<Work> {
  const { out, plot, json, wait } = flags;
  const given = { operation: operation.name, ...fieldsOf(operation, flags), ...inputsOf(operation, data, flags) };
  checkDelivery(flags, operation.name);
  if (!wait && (out || plot || !serviceUrl(flags))) {
    throw new UsageError('--no-wait needs --url or NFFT_URL, and leaves --out and --plot to `nfft jobs get`');
  }
  const { request, scan } = await readBartFiles(given as JobRequest, workspace);
  checkFields(operation, request);
  if (!serviceUrl(flags) && !out && !plot && operation.name !== 'periodogram' && !flags.verify) {
    throw new UsageError('A private service keeps nothing, so name a file for the result with --out or --plot');
  }
  return async (session) => {
    if (wait) return deliver(session, await session.client.complete(request, session), flags, scan);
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
  addInputFlags(command, operation);
  addFieldFlags(command, operation);
  addCommonFlags(addDeliveryFlags(command, name), 'a private one starts for this call')
    .option('--no-wait', "Print the job's id once it is queued")
    .action((data: string | undefined, flags: JobFlags) =>
      runSession({ ...flags, mayBePrivate: true }, (workspace) => prepareJob(operation, data, flags, workspace)),
    );
}

function listJobs({ status, limit, json }: { status?: JobStatus; limit: number; json?: boolean }): Work {
  return async ({ client, print }) => {
    const jobs: Job[] = [];
    for await (const job of client.jobs(status)) if (jobs.push(job) >= limit) break;
    const rows = jobs.map((job) => {
      const { total } = job.timings;
      const time = total === undefined ? '' : formatTime(total, job);
      return [job.id, job.spec.operation, job.status, job.createdAt, time, job.spec.label ?? '', inputNames(job)];
    });
    const header = ['id', 'operation', 'status', 'created', 'total', 'label', 'inputs'];
    print(json ? JSON.stringify(jobs) : formatTable([header, ...rows], false));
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
    .option('--peaks', "Write a periodogram's peaks")
    .option('--power', 'Write its spectra')
    .option('--window-function', 'Write its window functions')
    .addOption(phaseCenterOption())
    .action((id: string, flags) =>
      runSession(flags, () => {
        checkDelivery(flags);
        return async (session) => {
          const job = await session.client.wait({ id }, session);
          checkDelivery(flags, job.spec.operation);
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
    .addOption(new Option('--format <format>', 'Of the results').choices(formats).default('npy'))
    .addOption(phaseCenterOption())
    .option('--label <string>', 'Your name for the batch');
  addCommonFlags(batch, 'a private one starts for this call').action((file: string, flags) =>
    runSession({ ...flags, mayBePrivate: true }, (workspace) => prepareBatch(file, flags, workspace)),
  );
  addJobsCommand(program);
}
