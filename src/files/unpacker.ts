/** Turns a request's files into .npy drafts. What a table or a .npz file holds depends on a spec that may come later. */
import { randomUUID } from 'node:crypto';
import { chunkBytes } from '../runtime/lend.js';
import { fieldError, inside, ServiceError } from '../spec/errors.js';
import type { Limits, Quotas } from '../spec/limits.js';
import { type JobSpec, operationOf } from '../spec/spec.js';
import { writeNewFile } from '../store/disk.js';
import type { Chunks, Upload } from '../store/ingest.js';
import { type Store, throwStoreError } from '../store/store.js';
import { type NpyFiles, readCurve, readInputs } from './inputs.js';
import { Npz } from './npz.js';
import type { Picks } from './picks.js';
import { Table } from './table.js';

/** The part of a form that holds several inputs. */
export const dataPart = 'data';

export type HeldFile = Upload | Npz | Table;

const signatureBytes = 4;
const roomCheckBytes = 64 * chunkBytes;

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

export class Unpacker {
  /** Every draft that was made, for the caller to keep or discard. */
  readonly drafts: Upload[] = [];
  readonly #store: Store;
  readonly #limits: Limits & Quotas;
  readonly #receive: (chunks: Chunks) => Promise<Upload>;
  readonly #archives: Npz[] = [];

  constructor(store: Store, limits: Limits & Quotas, receive: (chunks: Chunks) => Promise<Upload>) {
    this.#store = store;
    this.#limits = limits;
    this.#receive = async (chunks) => {
      const draft = await receive(chunks);
      this.drafts.push(draft);
      return draft;
    };
  }

  /** Takes in a file, whose first bytes tell its format. */
  async hold(chunks: AsyncIterator<Buffer>): Promise<HeldFile> {
    const { start, all } = await peek(chunks);
    if ('\x93NUM'.startsWith(start)) return this.#receive(all);
    const isArchive = start === 'PK\x03\x04' || start === 'PK\x05\x06';
    return isArchive ? this.#holdArchive(all) : Table.receive(all, this.#limits.maxJsonBytes);
  }

  /** A zip's index is at its end, so it waits on the store's disk, in a file that is unlinked once it is open. */
  async #holdArchive(chunks: AsyncIterable<Buffer>): Promise<Npz> {
    const [id, store, { maxArrayBytes, maxStoredBytes }] = [randomUUID(), this.#store, this.#limits];
    let [bytes, cleared] = [0, 0];
    async function* guarded(): AsyncIterable<Buffer> {
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (bytes > maxArrayBytes) {
          throw new ServiceError(
            'too_large',
            `expected a .npz file of at most ${maxArrayBytes} bytes (NFFT_MAX_ARRAY_BYTES)`,
          );
        }
        if (bytes > maxStoredBytes) {
          const limit = `the ${maxStoredBytes} bytes that a key may store (NFFT_MAX_STORED_BYTES)`;
          throw new ServiceError('storage_quota', `expected a .npz file of at most ${limit}`);
        }
        if (bytes > cleared) {
          const ahead = Math.min(bytes, roomCheckBytes);
          await store.draft(id, ahead);
          cleared = bytes + ahead;
        }
        yield chunk;
      }
    }
    const path = await store.draft(id, 0);
    try {
      await writeNewFile(path, guarded()).catch(throwStoreError);
      const archive = await Npz.open(path, bytes, maxArrayBytes);
      this.#archives.push(archive);
      return archive;
    } finally {
      await store.remove([id]).catch(() => {});
    }
  }

  /** The one array that a file holds for the input `name`. */
  async unpack(file: HeldFile, name: string, picked?: string[]): Promise<Upload> {
    if (file instanceof Table) {
      // One stored column is not yet a curve: its job may come with `offsets`.
      const arrays = await readInputs(file, { [name]: picked }, { checkGroups: false });
      return this.#receive(arrays[name]);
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
    return this.#receive(member).finally(() => member.return(undefined));
  }

  /** A job's uploads. `data` gives the inputs that are picked from it, or that it names and nothing else gives. */
  async unpackAll(files: Record<string, HeldFile>, allPicks: Picks, spec: JobSpec): Promise<Record<string, Upload>> {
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

    const uploads: Record<string, Upload> = {};
    const add = async (name: string, upload: Promise<Upload>): Promise<void> => {
      uploads[name] = await upload.catch((error) => Promise.reject(inside(`inputs.${name}`, error)));
    };
    const addArrays = async (arrays: NpyFiles): Promise<void> => {
      for (const [name, npy] of Object.entries(arrays)) await add(name, this.#receive(npy));
    };
    const addFrom = async (file: HeldFile, names: string[]): Promise<void> => {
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
