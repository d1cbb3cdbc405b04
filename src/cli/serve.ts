import { type Command, Option } from 'commander';
import { flagOf, loadConfig, variableOf } from '../config/load.js';
import {
  allSettings,
  apiSettings,
  commonSettings,
  placeSettings,
  type Setting,
  workerSettings,
} from '../config/settings.js';

type Settings = Record<string, Setting<unknown>>;

const roles = [
  { name: 'serve', start: 'startAll', settings: allSettings, summary: 'Run the API, the workers and a private Redis' },
  {
    name: 'api',
    start: 'startApi',
    settings: { ...commonSettings, ...apiSettings },
    summary: 'Run the API alone, on a shared Redis',
  },
  {
    name: 'worker',
    start: 'startWorkers',
    settings: { ...commonSettings, ...workerSettings },
    summary: 'Run a worker for each GPU, or one for the CPU, on a shared Redis',
  },
] as const;

/** Adds a flag for each setting, and returns what reads them back by the settings' names. */
function addFlags(command: Command, settings: Settings): () => Record<string, string | undefined> {
  const options: [string, Option][] = [];
  const secrets: string[] = [];
  for (const [name, { help, fallback, secret }] of Object.entries(settings)) {
    const variable = variableOf(name);
    if (secret) {
      secrets.push(`  ${variable} or ${variable}_FILE: ${help}`);
      continue;
    }
    const standard = fallback === undefined ? '' : `, default ${JSON.stringify(fallback)}`;
    const option = new Option(`${flagOf(name)} <value>`, `${help} (${variable}${standard})`);
    command.addOption(option);
    options.push([name, option]);
  }
  command.addHelpText('after', ['\nSecrets have no flags:', ...secrets].join('\n'));
  return () =>
    Object.fromEntries(options.map(([name, option]) => [name, command.getOptionValue(option.attributeName())]));
}

function nextStopSignal(): Promise<string> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const onSignal = (signal: string): void => {
      firstAt ??= performance.now();
      // A second Ctrl-C cuts the drain short, but not the copy of the first that npm passes on.
      if (signal === 'SIGINT' && performance.now() - firstAt > 1000) process.exit(130);
      resolve(signal);
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

function addAdoptCommand(program: Command): void {
  const command = program
    .command('adopt-store')
    .description('Make a store and a Redis go together, whatever their marks; stop the service first')
    .option('--yes', 'do it, rather than only say what would be lost');
  const readFlags = addFlags(command, placeSettings);
  command.action(async ({ yes = false }: { yes?: boolean }) => {
    const { adoptStore } = await import('./adopt.js');
    await adoptStore(loadConfig(readFlags()), yes);
  });
}

/** Adds `serve`, `api`, `worker` and `adopt-store`. */
export function addServeCommands(program: Command): void {
  for (const { name, start, settings, summary } of roles) {
    const command = program.command(name).description(summary);
    const readFlags = addFlags(command, settings);
    command.action(async () => {
      const config = loadConfig(readFlags());
      // Loaded here so that the other commands start without the server's libraries.
      const [starters, { createLog }] = await Promise.all([import('./roles.js'), import('../runtime/log.js')]);
      const log = createLog(config, name);
      const running = await starters[start](config, log);
      const signal = nextStopSignal();
      log.info({ url: running.url }, running.url ? `Ready at ${running.url}` : 'Ready');
      log.info(`${await signal}: draining, for at most ${config.drainSeconds} s`);
      await running.stop();
      process.exit(0);
    });
  }
  addAdoptCommand(program);
}
