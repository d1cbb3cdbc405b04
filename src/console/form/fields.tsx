/** The settings of the form, which follow the operation's schema. */
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Choice } from '../parts/controls.js';
import { Prose } from '../parts/notices.js';
import { change, changeTexts, type Draft, operationOf, sourceOf } from './draft.js';
import { isNeeded } from './runs.js';
import { choicesOf, type Field, fieldsOf, isSet, leavesOf, textOf } from './schema.js';
import { captionOf, fieldWording, spacedName, unitOf } from './wording.js';

interface FieldsProps {
  current: Draft;
  /** The field that the last error names. */
  faulty: string | undefined;
}

const yesAndNo: Record<string, string | undefined> = { true: 'yes', false: 'no' };

/** An error may name a member or an element of a field, as in `modes[1]`. */
const isNamed = ({ path }: Field, faulty = ''): boolean => `${faulty.replace(/\[.*/, '')}.`.startsWith(`${path}.`);

export const Required = (): VNode => (
  <abbr class="required" title="required">
    *
  </abbr>
);

function Leaf({ field, current, faulty }: FieldsProps & { field: Field }): VNode {
  const { path, schema } = field;
  const example = fieldWording[path]?.example;
  const unit = unitOf(path, sourceOf(current, 'times')?.attachment.summary?.curve?.unit);
  const choices = choicesOf(field);
  const isRequired = field.isRequired || isNeeded(current, path);
  const control = {
    name: path,
    value: textOf(field, current.texts),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => changeTexts({ [path]: currentTarget.value }),
    'aria-label': captionOf(path),
    'aria-required': isRequired,
    'aria-invalid': isNamed(field, faulty),
    'aria-describedby': `about-${path}`,
  };
  return (
    <label class="field">
      <span>
        {captionOf(path)}
        {isRequired && <Required />} {unit && <span class="unit">({unit})</span>}
      </span>
      {choices ? (
        <select {...control}>
          <option value="">{isRequired ? 'choose…' : 'default'}</option>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {yesAndNo[choice] ?? choice}
            </option>
          ))}
        </select>
      ) : (
        <input {...control} placeholder={example && `e.g. ${example}`} autocomplete="off" spellcheck={false} />
      )}
      <small id={`about-${path}`}>
        <Prose text={schema.description ?? ''} />
      </small>
    </label>
  );
}

function Group({ field, ...rest }: FieldsProps & { field: Field }): VNode {
  const { path, schema, variants, members = [] } = field;
  const isUsed = field.isRequired || isSet(field, rest.current.texts);
  return (
    <fieldset>
      <legend>{captionOf(path)}</legend>
      <div class="about">
        {variants && (
          <Choice
            label="Given as"
            value={schema.title ?? ''}
            options={Object.fromEntries(variants.map((title) => [title, spacedName(title)]))}
            onChange={(title) => changeTexts({ [path]: title })}
          />
        )}
        <small>
          <Prose text={schema.description ?? ''} />
        </small>
      </div>
      <FieldGrid fields={members.map((member) => ({ ...member, isRequired: member.isRequired && isUsed }))} {...rest} />
    </fieldset>
  );
}

function FieldGrid({ fields, ...rest }: FieldsProps & { fields: Field[] }): VNode {
  return (
    <div class="fields">
      {fields.map((field) =>
        field.members ? (
          <Group key={field.path} field={field} {...rest} />
        ) : (
          <Leaf key={field.path} field={field} {...rest} />
        ),
      )}
    </div>
  );
}

function Sweep({ fields, current: { sweep }, faulty }: FieldsProps & { fields: Field[] }): VNode {
  const paths = leavesOf(fields).flatMap(({ path }) => (path === 'label' ? [] : path));
  const path = paths.includes(sweep.path) ? sweep.path : '';
  return (
    <details open={Boolean(path) || undefined}>
      <summary>Run a batch</summary>
      <p class="quiet">A job runs for each value of one setting, and for each file where an input has several.</p>
      <div class="fields">
        <Choice
          label="Setting to vary"
          value={path}
          options={{ '': 'none', ...Object.fromEntries(paths.map((each) => [each, each])) }}
          onChange={(chosen) => change({ sweep: { ...sweep, path: chosen } })}
        />
        <label class="control">
          <span>Its values</span>
          <input
            value={sweep.values}
            placeholder="e.g. 0.01, 0.1, 1"
            aria-invalid={faulty === 'sweep'}
            onInput={({ currentTarget }) => change({ sweep: { ...sweep, values: currentTarget.value } })}
          />
        </label>
      </div>
    </details>
  );
}

export function Fields(props: FieldsProps): VNode {
  const { current, faulty } = props;
  const fields = fieldsOf(operationOf(current), current.texts);
  const isMain = ({ path, isRequired }: Field): boolean => isRequired || fieldWording[path]?.isMain === true;
  const others = fields.filter((field) => !isMain(field));
  const setOthers = others.filter((field) => isSet(field, current.texts)).map(({ path }) => captionOf(path));
  const more = useRef<HTMLDetailsElement>(null);
  const hidesFault = others.some((field) => isNamed(field, faulty));
  useLayoutEffect(() => {
    if (hidesFault && more.current) more.current.open = true;
  }, [hidesFault]);
  return (
    <>
      <FieldGrid fields={fields.filter(isMain)} {...props} />
      <details ref={more}>
        <summary>
          More settings
          {setOthers.length > 0 && <div class="quiet">Set: {setOthers.join(', ')}</div>}
        </summary>
        <FieldGrid fields={others} {...props} />
      </details>
      <Sweep fields={fields} {...props} />
    </>
  );
}
