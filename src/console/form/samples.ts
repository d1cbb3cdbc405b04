/** What inspection has shown of the numbers of the draft's inputs. */
import type { Sample } from '../../files/summary-schema.js';
import { type Draft, sourceOf } from './draft.js';
import { parsePicks } from './picks.js';

/** One sample for each of an input's columns, or none where any is unknown. */
export function samplesOf(current: Draft, input: string): Sample[] {
  const source = sourceOf(current, input);
  const { arrays, table } = source?.attachment.summary ?? {};
  const part = source?.part || parsePicks(source?.attachment.pick ?? '')[input];
  if (arrays)
    return (arrays.length === 1 ? arrays[0] : arrays.find(({ name }) => name === (part ?? input)))?.sample ?? [];
  const all = table?.columns ?? [];
  const columns = part?.split(':').map((wanted) => all.find(({ name }) => name === wanted) ?? all[Number(wanted) - 1]);
  const samples = (columns ?? all).map((column) => column?.sample);
  return samples.every((sample) => sample !== undefined) ? samples : [];
}

export const reachOf = ({ min, max }: Sample): number => Math.max(Math.abs(min), Math.abs(max));
