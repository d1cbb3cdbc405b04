/** What the axes of a job's output stand for. */
import { elementCount } from '../../spec/dtype.js';
import type { ArrayReference, Job } from '../../spec/resources.js';
import type { Grid } from '../arrays/reduce.js';

export interface ArrayAxis extends Grid {
  title: string;
  /** Where the value at `index` of the grid is stored, on this axis. */
  stored: (index: number) => number;
}

/** An array as items, such as coils or frames, each of which is a line, an image or a volume. */
export interface Arrangement {
  itemAxes: number[];
  axes: ArrayAxis[];
  /** Seen as the sky is, with the first axis growing to the left and the second upwards. */
  isSky?: boolean;
}

interface Settings {
  modes?: number[];
  modeOrder?: string;
  period?: number[];
  pixelSize?: number[];
  center?: number[];
  perItem?: boolean;
}

const inOrder = (index: number): number => index;

function modeAxes({ modes = [], modeOrder, period }: Settings): ArrayAxis[] {
  return modes.map((count, axis) => {
    const step = 1 / (period?.[axis] ?? 1);
    const name = period ? 'frequency, in cycles per unit of the nodes' : 'mode k';
    return {
      title: modes.length > 1 ? `axis ${axis}: ${name}` : name,
      start: -Math.floor(count / 2) * step,
      step,
      count,
      stored: modeOrder === 'fft' ? (index) => (index + Math.ceil(count / 2)) % count : inOrder,
    };
  });
}

const degrees = 180 / Math.PI;
const angleUnits = Object.entries({ degrees, arcmin: 60 * degrees, arcsec: 3600 * degrees, mas: 3.6e6 * degrees });

function skyAxes({ modes = [], pixelSize = [], center = [0, 0] }: Settings): ArrayAxis[] {
  const width = modes[0] * pixelSize[0];
  const [unit, perRadian] = angleUnits.find(([, scale]) => width * scale >= 2) ?? angleUnits[angleUnits.length - 1];
  return modes.map((count, axis) => ({
    title: `${['l, to the east', 'm, to the north'][axis]} (${unit})`,
    start: (center[axis] - Math.floor(count / 2) * pixelSize[axis]) * perRadian,
    step: pixelSize[axis] * perRadian,
    count,
    stored: inOrder,
  }));
}

/** For an output with a value at each point: the input that has the points, and what they are called. */
const pointsOfOutput: Record<string, { input: string; title: string } | undefined> = {
  samples: { input: 'nodes', title: 'index of the node' },
  weights: { input: 'nodes', title: 'index of the node' },
  values: { input: 'targets', title: 'index of the target' },
};

/** How many of an output's last axes run over points, which are drawn as one line. */
function pointAxes(job: Job, name: string): { rank: number; title: string } {
  if (name === 'visibilities') return { rank: 2, title: 'row × channels + channel' };
  const { input = '', title = 'index' } = pointsOfOutput[name] ?? {};
  const axes = job.inputs?.[input]?.shape.length ?? 1;
  const frames = input === 'nodes' && (job.settings as Settings).perItem ? 1 : 0;
  return { rank: Math.max(1, axes - frames - 1), title };
}

export function arrange(job: Job, name: string, { shape }: ArrayReference): Arrangement {
  const settings = job.settings as Settings;
  if (name === 'image') return { itemAxes: shape.slice(0, -2), axes: skyAxes(settings), isSky: true };
  if (name === 'coefficients') {
    const axes = modeAxes(settings);
    return { itemAxes: shape.slice(0, -axes.length), axes };
  }
  const { rank, title } = pointAxes(job, name);
  const count = elementCount(shape.slice(-rank));
  return { itemAxes: shape.slice(0, -rank), axes: [{ title, start: 0, step: 1, count, stored: inOrder }] };
}
