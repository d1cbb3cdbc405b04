/** The entry that scripts/bootstrap.js runs. */
import { setupCommand } from './command.ts';

await setupCommand().name('npm run build --').parseAsync();
