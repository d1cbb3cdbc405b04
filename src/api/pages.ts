/** The pages' fixed markup. src/console fills it in. Links are relative, so a proxy may mount the service anywhere. */

const head = (title: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>`;

const styles = `
:root { color-scheme: light dark; --page: light-dark(#f4f5f8, #14171c); --card: light-dark(#fff, #1e232b);
  --line: light-dark(#dfe3ea, #333b47); --quiet: light-dark(#5b6573, #9aa5b4); --accent: light-dark(#1f62c4, #7ab0ff);
  --good: light-dark(#14763c, #62d08e); --bad: light-dark(#b3261e, #ff8a80); }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; max-width: 1400px; padding: 0 16px 32px; background: var(--page); font: 15px/1.45 system-ui, sans-serif; }
header { display: flex; flex-wrap: wrap; gap: 4px 20px; align-items: baseline; padding: 16px 0; }
h1 { margin: 0; font-size: 22px; } h2 { margin: 0 0 10px; font-size: 16px; } h3 { margin: 16px 0 6px; font-size: 14px; }
a { color: var(--accent); } header a { margin-left: auto; }
main { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 6fr); gap: 0 16px; align-items: start; }
@media (max-width: 900px) { main { grid-template-columns: minmax(0, 1fr); } }
section { margin-bottom: 16px; padding: 16px; overflow-x: auto; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 12px 4px 0; text-align: left; border-bottom: 1px solid var(--line); overflow-wrap: break-word; }
th, small, figcaption, .quiet { color: var(--quiet); font-weight: normal; font-size: 13px; }
button, input, select { font: inherit; padding: 4px 10px; max-width: 100%; }
button { cursor: pointer; } input[type=file] { padding: 0; font-size: 13px; }
.row { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin-top: 10px; }
.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 8px; margin-top: 10px; }
label { display: grid; gap: 2px; font-size: 13px; min-width: 0; } label > * { min-width: 0; }
.drop { padding: 8px; border: 1px dashed var(--quiet); border-radius: 6px; }
summary { margin-top: 10px; cursor: pointer; color: var(--quiet); }
.completed { color: var(--good); } .failed, [role=alert] { color: var(--bad); overflow-wrap: anywhere; } .running { color: var(--accent); }
[role=alert]:empty { display: none; }
.bar { display: flex; height: 20px; overflow: hidden; border-radius: 4px; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 4px; }
figure { margin: 12px 0; } img { max-width: 100%; }`;

export const consolePage = `${head('nfft-service')}
<style>${styles}</style>
<script type="module" src="console/main.js"></script>
<header><h1>nfft-service</h1><span id="queue" class="quiet"></span><a href="docs">API reference</a></header>
<p id="trouble" role="alert"></p>
<section id="sign-in" hidden>
  <form><label>This service needs an API key<input name="key" type="password" autocomplete="off" required></label>
  <div class="row"><button>Use key</button></div></form>
</section>
<main hidden>
  <div>
    <section>
      <h2>New job</h2>
      <form id="new-job">
        <label>operation<select name="operation"></select></label>
        <div id="fields"></div>
        <div class="row"><button>Run</button><button type="button" id="example">Run an example</button></div>
        <p id="refusal" role="alert"></p>
      </form>
    </section>
    <section><h2>My jobs</h2><div id="jobs"></div></section>
    <section><h2>Workers</h2><div id="workers"></div></section>
  </div>
  <section id="job"></section>
</main>
</html>`;
