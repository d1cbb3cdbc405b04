/** The arrays that a job took and gave, and their downloads. */
import type { VNode } from 'preact';
import { elementCount, formatShape } from '../../spec/dtype.js';
import type { ArrayReference, Job } from '../../spec/resources.js';
import { attachStored } from '../form/attach.js';
import { inputNames } from '../form/draft.js';
import { Action } from '../parts/actions.js';
import { titleOf } from '../parts/format.js';
import { fileStem, saveAnswer } from '../parts/save.js';
import { Table } from '../parts/table.js';
import { go } from '../service/route.js';

/** The API's limit for JSON and CSV. */
const mostTextElements = 2 ** 20;

/** The way to save an array in each format that it has. */
function formatsOf(job: Job, name: string, { id, shape }: ArrayReference): Record<string, () => Promise<void>> {
  const from = (path: string, format: string) => () =>
    saveAnswer(`${fileStem(job, name)}.${format}`, `${path}?format=${format}`);
  const whole = (format: string): (() => Promise<void>) => from(`v1/arrays/${id}`, format);
  const npy = whole('npy');
  if (name === 'periods') {
    const table = `v1/jobs/${job.id}/periods`;
    return { npy, csv: from(table, 'csv'), json: from(table, 'json') };
  }
  if (elementCount(shape) > mostTextElements) return { npy };
  return { npy, csv: whole('csv'), json: whole('json') };
}

const describe = ({ shape, dtype }: ArrayReference): string => `${formatShape(shape)} ${dtype}`;

export function Outputs({ job }: { job: Job }): VNode {
  const use = (name: string, array: ArrayReference): void => {
    attachStored(name, { ...array, name: `${name} of ${titleOf(job)}` });
    go('new');
  };
  const rows = Object.entries(job.outputs).map(([name, array]) => ({
    key: name,
    cells: [
      <b key="name">{name}</b>,
      describe(array),
      <div key="formats" class="tools">
        {Object.entries(formatsOf(job, name, array)).map(([format, act]) => (
          <Action key={format} label={`Save ${name} as .${format}`} act={act}>
            .{format}
          </Action>
        ))}
      </div>,
      inputNames().includes(name) && (
        <button
          key="use"
          type="button"
          class="link"
          aria-label={`Use ${name} in a new job`}
          onClick={() => use(name, array)}
        >
          Use in a new job
        </button>
      ),
    ],
  }));
  return (
    <section>
      <h2>Outputs</h2>
      <Table name="Outputs" heads={['output', 'shape and type', 'save as', '']} rows={rows} stacks />
    </section>
  );
}

export function Inputs({ job }: { job: Job }): VNode | null {
  const rows = Object.entries(job.inputs ?? {}).map(([input, array]) => ({
    key: input,
    cells: [
      <b key="name">{input}</b>,
      describe(array),
      [array.name, array.columns?.join(', ')].filter(Boolean).join(': '),
    ],
  }));
  if (rows.length === 0) return null;
  return (
    <section>
      <h2>Inputs</h2>
      <Table name="Inputs" heads={['input', 'shape and type', 'from']} rows={rows} stacks />
    </section>
  );
}
