/** Small labelled controls. */
import type { VNode } from 'preact';

interface Control<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

/** `options` has the caption of each value. `name` is read out in place of a label that several choices share. */
export function Choice<Value extends string>(
  props: Control<Value> & { options: Record<Value, string>; name?: string },
): VNode {
  return (
    <label class="control">
      <span>{props.label}</span>
      <select
        aria-label={props.name}
        value={props.value}
        onChange={({ currentTarget }) => props.onChange(currentTarget.value as Value)}
      >
        {Object.entries<string>(props.options).map(([value, caption]) => (
          <option key={value} value={value}>
            {caption}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Toggle({ label, value, onChange }: Control<boolean>): VNode {
  return (
    <label class="toggle">
      <input type="checkbox" checked={value} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />
      {label}
    </label>
  );
}

/** Text that takes effect on Enter, or when the focus leaves it. Until then, redrawing leaves what was typed alone. */
export function Entry({ label, value, onChange, placeholder }: Control<string> & { placeholder?: string }): VNode {
  const commit = ({ value: typed }: HTMLInputElement): void => {
    if (typed.trim() !== value) onChange(typed.trim());
  };
  return (
    <label class="control entry">
      <span>{label}</span>
      <input
        ref={(input) => {
          if (input && input.defaultValue !== value) input.value = input.defaultValue = value;
        }}
        placeholder={placeholder}
        spellcheck={false}
        autocapitalize="off"
        onChange={({ currentTarget }) => commit(currentTarget)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          commit(event.currentTarget);
        }}
      />
    </label>
  );
}

/** An index below `count`, by slider or by number. There is nothing to choose among fewer than two. */
export function Index({ label, value, onChange, count }: Control<number> & { count: number }): VNode | null {
  if (count < 2) return null;
  const onInput = ({ currentTarget: { valueAsNumber } }: { currentTarget: HTMLInputElement }): void => {
    if (Number.isInteger(valueAsNumber)) onChange(Math.max(0, Math.min(count - 1, valueAsNumber)));
  };
  const shared = { min: 0, max: count - 1, value, onInput };
  return (
    <div class="control index">
      <span>
        {label}, 0 to {count - 1}
      </span>
      <input type="range" aria-label={`${label} slider`} {...shared} />
      <input type="number" aria-label={label} {...shared} />
    </div>
  );
}
