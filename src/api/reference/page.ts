/** The fixed markup of /docs, which src/reference fills in. Links are relative, so a proxy may mount it anywhere. */

/** The variables are those that RapiDoc hands down to what it holds in a slot. */
const styles = `
rapi-doc { position: fixed; inset: 0; }
rapi-doc::part(btn-navbar) { inset: auto 8px 8px auto; width: 44px; height: 44px; padding: 0; font-size: 22px; }
[hidden] { display: none !important; }
#walk-through { max-width: 900px; margin-bottom: 32px; font: 15px/1.5 system-ui, sans-serif; }
#walk-through h2 { margin: 24px 0 8px; font-size: 20px; }
#walk-through h3 { margin: 16px 0 0; font-size: 16px; }
#walk-through p { margin: 8px 0; overflow-wrap: anywhere; }
#walk-through a { color: var(--primary); }
label { display: grid; gap: 2px; min-width: 0; margin: 8px 0; }
button, input, select, textarea { box-sizing: border-box; max-width: 100%; min-width: 0; padding: 6px 12px; font: inherit; }
button { color: #fff; background: var(--primary); border: 0; border-radius: 6px; cursor: pointer; }
#walk-through h4 { margin: 12px 0 0; }
code { white-space: nowrap; }
textarea, pre, code { font: 13px/1.4 ui-monospace, monospace; }
pre { max-height: 20em; margin: 8px 0; padding: 8px 12px; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere;
  border: 1px solid var(--border); border-radius: 6px; }
pre.request { background: var(--muted); }
[role=alert] { color: #b3261e; }
[role=alert]:empty { display: none; }`;

const walkThrough = `
<p>To run your own files without writing a request, use the <a href=".">console</a>.</p>
<form id="sign-in" hidden>
  <label>This service needs an API key
    <input type="password" autocomplete="off" required pattern=" *[!-~]+ *" title="ASCII with no spaces"></label>
  <button>Use key</button>
</form>
<p id="signed-in" hidden>Requests from this page use the key of <b></b>. <button type="button">Sign out</button></p>
<p id="key-trouble" role="alert"></p>

<h2>Run a job in three steps</h2>
<form id="example">
  <label>Example<select></select></label>
  <p id="expectation"></p>
  <label>Its spec, which you may edit<textarea rows="11" spellcheck="false"></textarea></label>
  <button>Run the three steps</button>
</form>
<h3>1. Submit</h3>
<p>Send the spec to <code>POST /v1/jobs</code>. The answer is the job, with its <code>id</code>.</p>
<div id="submit"></div>
<h3>2. Wait</h3>
<p>Ask for <code>GET /v1/jobs/{id}</code> with the header <code>Prefer: wait=30</code>. The answer comes as soon as the
job ends, or after 30 seconds. A completed job lists its <code>outputs</code>, and a failed one has an <code>error</code>.</p>
<div id="wait"></div>
<h3>3. Download</h3>
<p>Read each output from <code>GET /v1/arrays/{id}</code>. It comes as a .npy file, or as text with
<code>?format=json</code> or <code>?format=csv</code>.</p>
<div id="download"></div>
<h2>From here</h2>
<p>Each route below has a TRY button. Its <code>id</code> is filled in with the last job, array or batch from this page.</p>`;

export const referencePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>nfft-service API</title>
<style>${styles}</style>
<script type="module" src="reference/rapidoc-min.js"></script>
<script type="module" src="reference/main.js"></script>
<rapi-doc render-style="read" color-scheme="light" primary-color="#1f62c4" load-fonts="false" show-header="false"
  allow-server-selection="false" allow-authentication="false" default-schema-tab="example" schema-style="table"
  schema-expand-level="1" schema-description-expanded="true"
  sort-endpoints-by="none" show-method-in-nav-bar="as-colored-text" use-path-in-nav-bar="true">
  <div id="walk-through" slot="overview">${walkThrough}</div>
</rapi-doc>
</html>`;
