import type { Job } from '../../spec/resources.js';

/** With at most that many digits, and none that are only padding. */
export function formatNumber(value: number | null | undefined, digits = 6): string {
  if (typeof value !== 'number' || Number.isNaN(value)) return '–';
  const rounded = Number(value.toPrecision(digits));
  return rounded !== 0 && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

export function formatMs(ms: number): string {
  return ms < 1000 ? `${formatNumber(ms, 3)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

export function formatBytes(bytes: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes) / 10)));
  return `${formatNumber(bytes / 1024 ** power, power > 0 ? 3 : 4)} ${['bytes', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function formatTime(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: 'short' } : { dateStyle: 'medium', timeStyle: 'short' });
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

function fileNamesOf({ inputs = {} }: Job): string[] {
  return [...new Set(Object.values(inputs).flatMap(({ name }) => name ?? []))];
}

/** What a job is called: its label, or else its files. */
export function titleOf(job: Job): string {
  return job.spec.label ?? (fileNamesOf(job).join(', ') || job.spec.operation);
}
