/** The form for a new job. Its fields come from the OpenAPI document. */
import type { Job } from '../spec/resources.js';
import { read } from './api.js';
import { element, find, guarded, note } from './dom.js';
import { exampleSpec } from './example.js';

interface Schema {
  type?: string;
  description?: string;
  enum?: (string | number)[];
  properties?: Record<string, Schema>;
}

const mainFields = ['modes', 'units', 'period', 'frequencies', 'power'];

function toNumber(text: string): number | string {
  // What is no number goes as it is, for the service to explain.
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

const toNumbers = (text: string): (number | string)[] => text.split(/[\sx×,]+/).map(toNumber);

const parsers: Record<string, (text: string) => unknown> = {
  modes: toNumbers,
  period: (text) => (toNumbers(text).length > 1 ? toNumbers(text) : toNumber(text)),
  frequencies: (text) => ({ max: toNumber(text) }),
};

function fileField(name: string, caption: string): HTMLElement {
  const input = element('input', { type: 'file', name });
  const ondrop = (event: DragEvent): void => {
    event.preventDefault();
    if (event.dataTransfer?.files.length) input.files = event.dataTransfer.files;
  };
  return element('label', { className: 'drop', ondrop, ondragover: (event) => event.preventDefault() }, caption, input);
}

function settingField([name, { type, description = '', enum: choices }]: [string, Schema]): HTMLElement {
  const values = type === 'boolean' ? [true, false] : choices;
  const options = ['', ...(values ?? [])].map((value) =>
    element('option', { selected: name === 'power' && value === true }, String(value)),
  );
  const control = values
    ? element('select', { name }, ...options)
    : element('input', {
        name,
        placeholder: { modes: '256x256', period: '10 or 10x20', frequencies: '24' }[name] ?? '',
      });
  return element('label', { title: description }, name === 'frequencies' ? 'highest frequency' : name, control);
}

function fieldsFor({ description = '', properties = {} }: Schema): HTMLElement[] {
  const { operation, inputs, window, ...settings } = properties;
  const grid = (fields: HTMLElement[]): HTMLElement => element('div', { className: 'fields' }, ...fields);
  const settingsWhere = (main: boolean): HTMLElement[] =>
    Object.entries(settings)
      .filter(([name]) => mainFields.includes(name) === main)
      .map(settingField);
  const files = Object.keys(inputs.properties ?? {}).map((name) => fileField(name, name));
  const pick = settingField(['pick', { description: 'Which column or array is which input: times=mjd,values=mag' }]);
  return [
    note(`${description}. Drop .npy, .npz or text files below.`),
    grid([...files, fileField('data', 'or one table or .npz with several')]),
    grid(settingsWhere(true)),
    element('details', {}, element('summary', {}, 'More settings'), grid([pick, ...settingsWhere(false)])),
  ];
}

function submit(spec: object, files: [string, File][] = [], pick = ''): Promise<Job> {
  const body = new FormData();
  body.append('spec', JSON.stringify(spec));
  for (const [name, file] of files) body.append(name, file);
  return read(`v1/jobs?${new URLSearchParams(pick ? { pick } : {})}`, { method: 'POST', body });
}

function submitForm(form: HTMLFormElement, { properties = {} }: Schema): Promise<Job> {
  const fields: Record<string, unknown> = {};
  const files: [string, File][] = [];
  new FormData(form).forEach((value, name) => {
    if (value instanceof File) {
      if (value.name) files.push([name, value]);
    } else if (value.trim()) {
      const { type = 'string' } = properties[name] ?? {};
      const parse = parsers[name] ?? { string: String, boolean: JSON.parse }[type] ?? toNumber;
      fields[name] = parse(value.trim());
    }
  });
  const { pick, ...spec } = fields;
  return submit(spec, files, pick as string | undefined);
}

export async function setUpForm(): Promise<void> {
  const { components } = await read<{ components: { schemas: Record<string, Schema> } }>('openapi.json');
  const specs = Object.values(components.schemas).filter(({ properties }) => properties?.operation?.enum);
  const form = find<HTMLFormElement>('#new-job');
  const choice = find<HTMLSelectElement>('[name=operation]');
  const refill = (): void => find('#fields').replaceChildren(...fieldsFor(specs[choice.selectedIndex]));
  choice.append(...specs.map(({ properties }) => element('option', {}, String(properties?.operation.enum?.[0]))));
  choice.onchange = refill;
  refill();

  const start = (send: () => Promise<Job>): (() => void) =>
    guarded(find('#refusal'), async () => {
      const sending = send();
      const buttons = form.querySelectorAll('button');
      for (const button of buttons) button.disabled = true;
      try {
        location.hash = (await sending).id;
      } finally {
        for (const button of buttons) button.disabled = false;
      }
    });
  form.onsubmit = start(() => submitForm(form, specs[choice.selectedIndex]));
  find('#example').onclick = start(() => submit(exampleSpec()));
}
