/** Turns a request's files into arrays. What a table or a .npz file holds depends on a spec that may come later. */
import { fieldError, inside, ServiceError } from '../spec/errors.js';
import type { Limits } from '../spec/limits.js';
import { type JobSpec, operationOf } from '../spec/spec.js';
import type { Chunks } from '../store/ingest.js';
import { type NpyFiles, readCurve, readInputs } from './inputs.js';
import { Npz } from './npz.js';
import type { Picks } from './picks.js';
import { Table } from './table.js';

/** The part of a form that holds several inputs. */
export const dataPart = 'data';

/** Where a request's files go: to the store's disk for a job, and to memory for a call. */
export interface Keeper<Kept> {
  /** Takes in one .npy file. */
  keepArray(chunks: Chunks): Promise<Kept>;
  keepArchive(chunks: AsyncIterable<Buffer>): Promise<Npz>;
  /** Is told of a table's bytes, which are always in memory, and may refuse them. */
  count?(bytes: number): void;
}

export type HeldFile<Kept> = Kept | Npz | Table;

const signatureBytes = 4;

async function peek(chunks: AsyncIterator<Buffer>): Promise<{ start: string; all: AsyncGenerator<Buffer> }> {
  const first: Buffer[] = [];
  let start = '';
  while (start.length < signatureBytes) {
    const next = await chunks.next();
    if (next.done) break;
    first.push(next.value);
    start += next.value.toString('latin1', 0, signatureBytes);
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield* first;
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
  }
  return { start: start.slice(0, signatureBytes), all: all() };
}

async function* measured(chunks: AsyncIterable<Buffer>, onChunk: (bytes: number) => void): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    onChunk(chunk.length);
    yield chunk;
  }
}

export class Unpacker<Kept> {
  readonly #limits: Limits;
  readonly #keeper: Keeper<Kept>;
  readonly #archives: Npz[] = [];

  constructor(limits: Limits, keeper: Keeper<Kept>) {
    this.#limits = limits;
    this.#keeper = keeper;
  }

  /** Takes in a file, whose first bytes tell its format. */
  async hold(chunks: AsyncIterator<Buffer>): Promise<HeldFile<Kept>> {
    const { start, all } = await peek(chunks);
    if ('\x93NUM'.startsWith(start)) return this.#keeper.keepArray(all);
    if (start === 'PK\x03\x04' || start === 'PK\x05\x06') return this.#holdArchive(all);
    return Table.receive(
      measured(all, (bytes) => this.#keeper.count?.(bytes)),
      this.#limits.maxJsonBytes,
    );
  }

  async #holdArchive(chunks: AsyncIterable<Buffer>): Promise<Npz> {
    const { maxArrayBytes } = this.#limits;
    let bytes = 0;
    const checkSize = (more: number): void => {
      bytes += more;
      if (bytes <= maxArrayBytes) return;
      const detail = `expected a .npz file of at most ${maxArrayBytes} bytes (NFFT_MAX_ARRAY_BYTES)`;
      throw new ServiceError('too_large', detail);
    };
    const archive = await this.#keeper.keepArchive(measured(chunks, checkSize));
    this.#archives.push(archive);
    return archive;
  }

  /** The one array that a file holds for the input `name`. */
  async unpack(file: HeldFile<Kept>, name: string, picked?: string[]): Promise<Kept> {
    if (file instanceof Table) {
      // One stored column is not yet a curve: its job may come with `offsets`.
      const arrays = await readInputs(file, { [name]: picked }, { checkGroups: false });
      return this.#keeper.keepArray(arrays[name]);
    }
    if (!(file instanceof Npz)) {
      if (picked)
        throw new ServiceError('invalid_array', 'expected a table or a .npz file to pick from, got a .npy file');
      return file;
    }
    const { names } = file;
    if (!picked && names.length !== 1 && !names.includes(name)) {
      const detail = `expected one array, or one named ${name}, or a pick such as ${name}=NAME, got ${file.description}`;
      throw new ServiceError('invalid_array', detail);
    }
    const member = file.read(picked?.join(':') ?? (names.length === 1 ? names[0] : name));
    return this.#keeper.keepArray(member).finally(() => member.return(undefined));
  }

  /** The inputs in a form's files. `data` gives the inputs that are picked from it, or that it names and nothing else gives. */
  async unpackAll(
    files: Record<string, HeldFile<Kept>>,
    allPicks: Picks,
    spec: JobSpec,
  ): Promise<Record<string, Kept>> {
    const { [dataPart]: data, ...own } = files;
    const { curves, ...picks } = allPicks;
    const named = [...new Set([...Object.keys(own), ...Object.keys(picks)])];
    const picked = named.filter((name) => !(name in own));
    if (!data && picked.length > 0) {
      throw fieldError('invalid_spec', 'pick', `${picked[0]} needs a part named ${picked[0]} or ${dataPart}, got none`);
    }
    const { inputs } = operationOf(spec);
    const wanted = Object.keys(inputs).filter((name) => !(named.includes(name) || name in (spec.inputs ?? {})));
    const options = { checkGroups: !curves && wanted.includes('offsets'), inField: true };

    const uploads: Record<string, Kept> = {};
    const add = async (name: string, upload: Promise<Kept>): Promise<void> => {
      uploads[name] = await upload.catch((error) => Promise.reject(inside(`inputs.${name}`, error)));
    };
    const addArrays = async (arrays: NpyFiles): Promise<void> => {
      for (const [name, npy] of Object.entries(arrays)) await add(name, this.#keeper.keepArray(npy));
    };
    const addFrom = async (file: HeldFile<Kept>, names: string[]): Promise<void> => {
      if (file instanceof Table) {
        return addArrays(await readInputs(file, Object.fromEntries(names.map((name) => [name, picks[name]])), options));
      }
      for (const name of names) await add(name, this.unpack(file, name, picks[name]));
    };
    for (const [name, file] of Object.entries(own)) await addFrom(file, [name]);
    if (!data) return uploads;

    const refuse = (detail: string): ServiceError => fieldError('invalid_array', dataPart, detail);
    if (data instanceof Npz) {
      const names = [...picked, ...wanted.filter((name) => data.names.includes(name))];
      if (names.length === 0) {
        throw refuse(`expected arrays named among ${wanted.join(', ')}, or a pick, got ${data.description}`);
      }
      await addFrom(data, names);
    } else if (!(data instanceof Table)) {
      throw refuse("expected a table or a .npz file, got a .npy file, which goes under its input's name");
    } else if (picked.length > 0) {
      await addFrom(data, picked);
    } else if ('times' in inputs) {
      await addArrays(await readCurve(data, wanted, options));
    } else {
      throw refuse(
        `expected a pick, in the form nodes=COLUMN:COLUMN,samples=COLUMN:COLUMN, to give a meaning to ${data.description}`,
      );
    }
    return uploads;
  }

  close(): void {
    for (const archive of this.#archives) archive.close();
  }
}
