import type { ReactNode } from "react";
import { useSearchParams } from "wouter";

type OptionProps<Value> = { label: string; options: readonly (readonly [Value, ReactNode])[] };

export function SegmentedControl<Value extends string | number>(
  props: OptionProps<Value> & { value: Value; onChange: (value: Value) => void },
) {
  return (
    <div className="segmented-control" role="group" aria-label={props.label}>
      {props.options.map(([value, name]) => (
        <button
          type="button"
          key={value}
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}

export function ToggleGroup<Value extends string | number>(
  props: OptionProps<Value> & { values: Value[]; onChange: (values: Value[]) => void },
) {
  const { values, onChange } = props;
  return (
    <div className="toggle-group" role="group" aria-label={props.label}>
      {props.options.map(([value, name]) => (
        <button
          type="button"
          key={value}
          aria-pressed={values.includes(value)}
          onClick={() =>
            onChange(values.includes(value) ? values.filter((v) => v !== value) : [...values, value])
          }
        >
          {name}
        </button>
      ))}
    </div>
  );
}

export function Select(
  props: OptionProps<string> & { hint?: string; value: string; onChange: (value: string) => void },
) {
  return (
    <label className="field">
      <span>{props.label}</span>
      <select
        aria-label={props.label}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
      >
        {props.options.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      {props.hint && <small>{props.hint}</small>}
    </label>
  );
}

export const createOptions = (values: readonly string[]) => values.map((value) => [value, value] as const);

/** Stores state in the URL query string, so that links reproduce the page. Empty values are removed. */
export function useUrlParams() {
  const [params, setParams] = useSearchParams();
  const updateParams = (values: Record<string, string>) => {
    const nextParams = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(values)) {
      if (value) nextParams.set(name, value);
      else nextParams.delete(name);
    }
    setParams(nextParams, { replace: true });
  };
  return [(name: string) => params.get(name) ?? "", updateParams] as const;
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return (
    <div className="field">
      {label}
      {children}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Pagination(props: {
  offset: number;
  pageSize: number;
  hasMore: boolean;
  onChange: (offset: number) => void;
}) {
  const { offset, pageSize, hasMore, onChange } = props;
  if (offset === 0 && !hasMore) return null;
  return (
    <nav className="row pagination" aria-label="Pages">
      <button disabled={offset === 0} onClick={() => onChange(Math.max(0, offset - pageSize))}>
        Previous
      </button>
      <small>Page {Math.ceil(offset / pageSize) + 1}</small>
      <button disabled={!hasMore} onClick={() => onChange(offset + pageSize)}>
        Next
      </button>
    </nav>
  );
}
