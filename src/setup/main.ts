/** The entry that scripts/bootstrap.js runs. */
import { setupCommand } from './command.js';

await setupCommand().name('npm run build --').parseAsync();
