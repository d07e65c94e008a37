import { Plus } from "lucide-react";
import { useState } from "react";

import type { LaunchFieldsProps, LaunchFormExtension } from "../environments/types";
import { createOptions, Field, ToggleGroup } from "../ui/controls";

type Props = LaunchFieldsProps &
  Pick<LaunchFormExtension, "BrainFields"> & { onModelsChange: (models: string[]) => void };

export function BrainPicker({ BrainFields, onModelsChange, ...fieldProps }: Props) {
  const { session, draft } = fieldProps;
  const [addedModels, setAddedModels] = useState<string[]>([]);
  const [modelInput, setModelInput] = useState("");
  const brains = [...new Set([...session.brains, ...addedModels])];
  const defaultSelector = (
    <Field label="Each is evaluated on its own" hint="Scripted brains are built in, and cost nothing.">
      <ToggleGroup
        label="Brains"
        options={createOptions(brains)}
        values={draft.models}
        onChange={onModelsChange}
      />
    </Field>
  );
  return (
    <>
      {BrainFields ? (
        <BrainFields {...fieldProps} brains={brains}>
          {defaultSelector}
        </BrainFields>
      ) : (
        defaultSelector
      )}
      {session.role === "operator" && (
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            const name = modelInput.trim();
            setAddedModels([...addedModels, name]);
            onModelsChange([...new Set([...draft.models, name])]);
            setModelInput("");
          }}
        >
          <input
            aria-label="Another model"
            required
            pattern=".*\S.*"
            placeholder="provider/model"
            value={modelInput}
            onChange={(event) => setModelInput(event.target.value)}
          />
          <button>
            <Plus /> Add
          </button>
        </form>
      )}
    </>
  );
}
