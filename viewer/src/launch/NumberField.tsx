type Props = {
  label: string;
  placeholder: string;
  inputMode?: "numeric" | "decimal";
  value: string;
  onChange: (value: string) => void;
};

/** Uses a text input: `type="number"` reports invalid input as empty, which would remove a cost cap. */
export function NumberField({ label, inputMode = "numeric", onChange, ...inputProps }: Props) {
  return (
    <label className="field">
      {label}
      <input {...inputProps} inputMode={inputMode} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}
