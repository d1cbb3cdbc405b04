/** The console: it polls the API, and shows the job that the address's fragment names. */
import type { Job, JobPage, WorkerInfo } from '../spec/resources.js';
import { hasKey, Refusal, read, rememberKey } from './api.js';
import { element, find, formatMs, guarded, note, show, table } from './dom.js';
import { setUpForm } from './form.js';
import { describeJob } from './job.js';

const refreshMs = 1000;
const pageSize = 15;

/** The cursor of each page that the list has moved on to. */
const cursors: string[] = [];
let shownJob = '';
let latestRefresh = 0;

function showWorkers({
  workers,
  queuedJobs,
  runningJobs,
}: {
  workers: WorkerInfo[];
  queuedJobs: number;
  runningJobs: number;
}): void {
  const gibibytes = (bytes: number): string => (bytes / 2 ** 30).toFixed(1);
  const rows = workers.map(({ host, backend, device, stats, runningJobs: running }) => [
    `${device.name} (${backend}, ${device.architecture})`,
    host,
    `${gibibytes(stats.usedBytes)} of ${gibibytes(stats.memoryBytes)} GiB`,
    String(running),
  ]);
  find('#queue').textContent = `${queuedJobs} queued, ${runningJobs} running`;
  show(
    find('#workers'),
    rows.length > 0 ? table(['device', 'host', 'memory', 'jobs'], rows) : note('No worker is up.'),
  );
}

function showJobs({ jobs, next }: JobPage): void {
  const rows = jobs.map(({ id, spec, status, createdAt, timings: { total } }) => [
    element('a', { href: `#${id}` }, spec.operation),
    element('span', { className: status }, status),
    new Date(createdAt).toLocaleString(),
    total !== undefined && formatMs(total),
  ]);
  const turn = (label: string, move: () => unknown): HTMLElement => {
    const onclick = (): void => {
      move();
      void refresh();
    };
    return element('button', { onclick }, label);
  };
  const list = rows.length > 0 ? table(['operation', 'status', 'created', 'total'], rows) : note('None yet.');
  const turns = [
    cursors.length > 0 && turn('Newer', () => cursors.pop()),
    next && turn('Older', () => cursors.push(next)),
  ];
  show(find('#jobs'), element('div', {}, list, element('div', { className: 'row' }, ...turns)));
}

async function showChosenJob(newest: Job | undefined): Promise<void> {
  const chosen = (): string | undefined => location.hash.slice(1) || newest?.id;
  const id = chosen();
  const job = id
    ? await read<Job>(`v1/jobs/${encodeURIComponent(id)}`).catch((error: Error) => error.message)
    : 'Run a job, or the example, to see its result here.';
  const state = JSON.stringify(job);
  if (state === shownJob || id !== chosen()) return;
  shownJob = state;
  const content = typeof job === 'string' ? note(job) : await describeJob(job);
  if (state === shownJob) find('#job').replaceChildren(content);
}

async function refresh(): Promise<void> {
  const turn = ++latestRefresh;
  try {
    showWorkers(await read('v1/workers'));
    const page = await read<JobPage>(
      `v1/jobs?limit=${pageSize}${cursors.length > 0 ? `&cursor=${cursors.at(-1)}` : ''}`,
    );
    if (turn !== latestRefresh) return;
    showJobs(page);
    find('#trouble').textContent = '';
    [find('#sign-in').hidden, find('main').hidden] = [true, false];
    await showChosenJob(page.jobs[0]);
  } catch (error) {
    const needsKey = error instanceof Refusal && error.status === 401;
    if (needsKey) [find('#sign-in').hidden, find('main').hidden] = [false, true];
    find('#trouble').textContent = needsKey && !hasKey() ? '' : (error as Error).message;
  }
}

find('#sign-in form').onsubmit = guarded(find('#trouble'), () => {
  rememberKey(find<HTMLInputElement>('[name=key]').value);
  return refresh();
});
addEventListener('hashchange', () => void refresh());
guarded(find('#refusal'), setUpForm)();
await refresh();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, refreshMs));
  if (!document.hidden && find('#sign-in').hidden) await refresh();
}
