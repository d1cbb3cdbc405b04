import type { Piscina } from 'piscina';
import type { Figure } from './figure.js';

const idleMs = 60_000;

async function startPool(): Promise<Piscina<Figure, Uint8Array>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: new URL('draw.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: idleMs,
    // An idle thread that waits on atomics would never run the finalizers that free its canvases.
    atomics: 'disabled',
    // The package brings its font, so a picture is the same on every machine.
    env: { DISABLE_SYSTEM_FONTS_LOAD: '1' },
  });
}

/** Draws off the event loop, one figure at a time, in a thread that exists only while pictures are asked for. */
export class Painter {
  #pool: ReturnType<typeof startPool> | undefined;

  async toPng(figure: Figure): Promise<Buffer> {
    this.#pool ??= startPool();
    return Buffer.from(await (await this.#pool).run(figure));
  }

  async close(): Promise<void> {
    await (await this.#pool)?.destroy();
  }
}
