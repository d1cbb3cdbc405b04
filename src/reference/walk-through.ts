/** Runs an example as a job, and shows each request with its answer. */
import type { ArrayReference, Job } from '../spec/resources.js';
import type { Example } from './openapi.js';
import { element, find, formatJson, saveFile } from './page.js';
import { asCurl, Refusal, type ServiceRequest, send } from './service.js';

const choice = find<HTMLSelectElement>('#example select');
const spec = find<HTMLTextAreaElement>('#example textarea');
const steps = { submit: find('#submit'), wait: find('#wait'), download: find('#download') };

/** More values than this are only offered as a file. */
const maxShownValues = 2000;

function showError(step: HTMLElement, error: Error): void {
  const needsKey = error instanceof Refusal && error.status === 401;
  const textContent = needsKey ? 'Enter your key at the top of this page first.' : error.message;
  const alert = element('p', { role: 'alert', textContent });
  step.append(alert);
  alert.scrollIntoView({ block: 'nearest' });
}

/** One pass through the steps. Once `signal` aborts, it writes nothing more. */
class Run {
  readonly #signal: AbortSignal;
  #step = steps.submit;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  async start(onJob: (job: Job) => void): Promise<void> {
    try {
      const headers = { 'Content-Type': 'application/json' };
      const job = await this.#waitFor(await this.#exchange<Job>({ path: '/v1/jobs', headers, body: spec.value }));
      onJob(job);
      if (job.status !== 'completed') throw new Error(`The job ${job.status}. ${job.error?.detail ?? ''}`);
      this.#step = steps.download;
      for (const [name, output] of Object.entries(job.outputs)) await this.#download(name, output);
      this.#step.scrollIntoView({ block: 'nearest', behavior: 'smooth' });
    } catch (error) {
      if (!this.#signal.aborted) showError(this.#step, error as Error);
    }
  }

  async #exchange<Answer>(request: ServiceRequest): Promise<Answer> {
    this.#step.append(element('pre', { className: 'request', textContent: asCurl(request) }));
    const answer = await (await send(request, this.#signal)).json();
    this.#step.append(element('pre', { className: 'answer', tabIndex: 0, textContent: formatJson(answer) }));
    return answer;
  }

  async #waitFor({ id }: Job): Promise<Job> {
    this.#step = steps.wait;
    for (;;) {
      this.#step.replaceChildren();
      const job = await this.#exchange<Job>({ path: `/v1/jobs/${id}`, headers: { Prefer: 'wait=30' } });
      if (job.finishedAt) return job;
    }
  }

  async #download(name: string, { id, shape }: ArrayReference): Promise<void> {
    const path = `/v1/arrays/${id}`;
    const save = async (): Promise<void> => saveFile(await (await send({ path })).blob(), `${name}.npy`);
    const onclick = (): void => void save().catch((error) => showError(steps.download, error));
    this.#step.append(element('h4', { textContent: name }));
    if (shape.reduce((count, length) => count * length, 1) <= maxShownValues)
      await this.#exchange({ path: `${path}?format=json` });
    this.#step.append(element('button', { type: 'button', textContent: `Save ${name}.npy`, onclick }));
  }
}

/** `onJob` is told of each job when it has ended. */
export function offerWalkThrough(examples: Record<string, Example>, onJob: (job: Job) => void): void {
  let current = new AbortController();
  const clear = (): void => {
    current.abort();
    current = new AbortController();
    for (const step of Object.values(steps)) step.replaceChildren();
  };
  const showExample = (): void => {
    clear();
    const { description, value } = examples[choice.value];
    // Of Markdown, the descriptions use only code spans.
    const pieces = description.split('`').map((text, at) => (at % 2 ? element('code', { textContent: text }) : text));
    find('#expectation').replaceChildren(...pieces);
    spec.value = formatJson(value);
  };
  choice.append(...Object.entries(examples).map(([name, { summary }]) => new Option(summary, name)));
  choice.addEventListener('change', showExample);
  showExample();
  find('#example').addEventListener('submit', (event) => {
    event.preventDefault();
    clear();
    void new Run(current.signal).start(onJob);
  });
}
