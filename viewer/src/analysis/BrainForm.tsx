import { Plus } from "lucide-react";

import { api, queryClient } from "../api/client";
import { parseNumberInput } from "../launch/draft";
import { ErrorNotice } from "../ui/notices";

const FIELDS = [
  { name: "name", label: "Name", placeholder: "mini", required: true },
  { name: "model", label: "Model", placeholder: "provider/model", required: true },
  { name: "base_url", label: "Address", placeholder: "the provider’s own" },
  {
    name: "api_key",
    label: "Key",
    placeholder: "the server’s own",
    type: "password",
    autoComplete: "new-password",
  },
  { name: "input", label: "$ per million input tokens", placeholder: "unknown" },
  { name: "output", label: "$ per million output tokens", placeholder: "unknown" },
];

/** The operator's form that registers a brain, or replaces the one of the same name. */
export function BrainForm() {
  const registerMutation = api.useMutation("post", "/v1/brains", {
    onSuccess: () => queryClient.invalidateQueries(),
  });
  function registerBrain(form: HTMLFormElement) {
    const getValue = (name: string) => (new FormData(form).get(name) as string).trim();
    const [input, output] = [parseNumberInput(getValue("input")), parseNumberInput(getValue("output"))];
    const body = {
      name: getValue("name"),
      model: getValue("model"),
      base_url: getValue("base_url"),
      api_key: getValue("api_key"),
      // The gateway rejects a request with only one of the prices.
      prices: input === undefined && output === undefined ? null : { input: input!, output: output! },
    };
    registerMutation.mutate({ body }, { onSuccess: () => form.reset() });
  }
  return (
    <form
      className="card stack"
      aria-label="Register a brain"
      onSubmit={(event) => {
        event.preventDefault();
        registerBrain(event.currentTarget);
      }}
    >
      <h2>Register a brain</h2>
      <small>
        This replaces a brain of the same name, with all its settings. The key is stored encrypted. A cost cap
        needs both prices.
      </small>
      <div className="brain-fields">
        {FIELDS.map(({ label, ...inputProps }) => (
          <label key={label} className="field">
            {label}
            <input autoComplete="off" {...inputProps} />
          </label>
        ))}
      </div>
      <ErrorNotice error={registerMutation.error} />
      <div className="row">
        <button className="primary" disabled={registerMutation.isPending}>
          <Plus /> Register
        </button>
      </div>
    </form>
  );
}
