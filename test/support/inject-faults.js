// Preloaded into test workers. It wraps the real engine so that a job can ask, through `verify`, for a fault.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const marker = (name) => join(process.env.NFFT_DATA_DIR, name);
const failure = (code) => Object.assign(new Error(`injected ${code}`), { code });

function withFaults(Engine) {
  return class Faulty {
    #engine;
    #canceled = false;
    #poisoned = false;

    constructor(configOrEngine) {
      this.#engine = new Engine(configOrEngine instanceof Faulty ? configOrEngine.#engine : configOrEngine);
    }

    async run(request, onProgress, terms) {
      const fault = JSON.parse(process.env.TEST_FAULTS)[request.verify];
      this.#canceled = false;
      if (fault === 'crash') process.kill(process.pid, 'SIGKILL');
      if (fault === 'hang') await new Promise(() => {});
      if (fault === 'poisonOnce' && !existsSync(marker('poisoned'))) {
        writeFileSync(marker('poisoned'), '');
        this.#poisoned = true;
      }
      if (this.#poisoned) throw failure('device_error');
      for (let step = 0; fault === 'hold' && !existsSync(marker('release')); step++) {
        if (this.#canceled) throw failure('canceled');
        onProgress(step, 1e6);
        await sleep(20);
      }
      if (fault === 'longError') throw Object.assign(failure('invalid_input'), { message: 'long '.repeat(1e5) });
      const result = await this.#engine.run(request, onProgress, terms);
      if (fault === 'manyLaunches')
        result.settings.launches = Array(2000).fill({ kernel: 'spread', grid: [1, 1, 1], block: [1, 1, 1] });
      return result;
    }

    cancel() {
      this.#canceled = true;
      this.#engine.cancel();
    }

    stats = () => this.#engine.stats();
    close = () => this.#engine.close();
  };
}

const dlopen = process.dlopen.bind(process);
process.dlopen = (module, ...rest) => {
  dlopen(module, ...rest);
  const addon = module.exports;
  if (addon.Engine) module.exports = Object.create(addon, { Engine: { value: withFaults(addon.Engine) } });
};
