import { useState } from "react";

import type { Api } from "../api/client";
import { isMember, useSession } from "../api/session";
import { getLaunchForm, getRenderer } from "../environments/registry";
import { useEnvironments } from "../environments/useEnvironments";
import { Field, ToggleGroup } from "../ui/controls";
import { Page } from "../ui/layout";
import { SignInForm } from "../ui/SignInForm";
import { BrainPicker } from "./BrainPicker";
import { buildLaunchRequest, createDraft, type Draft } from "./draft";
import { LaunchEstimate } from "./LaunchEstimate";
import { NumberField } from "./NumberField";

export function LaunchPage() {
  const session = useSession().data;
  if (!session || !isMember(session))
    return <SignInForm reason="Launching can spend money, so it needs a sign-in." />;
  return <LaunchForm session={session} />;
}

function LaunchForm({ session }: { session: Api["Session"] }) {
  const { environments, defaultEnvironment } = useEnvironments();
  const [environment, setEnvironment] = useState(defaultEnvironment);
  const [draft, setDraft] = useState(() => createDraft(session.brains.slice(0, 1)));
  const updateDraft = (update: Partial<Draft>) => setDraft({ ...draft, ...update });
  const updateOptions = (update: object) =>
    updateDraft({
      options: { ...draft.options, [environment.name]: { ...draft.options[environment.name], ...update } },
    });
  const fieldProps = { environment, session, draft, updateOptions };
  const extension = getLaunchForm(environment.name);
  const { BrainFields, ConditionFields, SizeFields } = extension;
  const isSingleEpisode = extension.isSingleEpisode?.(draft);
  // A single episode has one prompt, so the latest selection replaces the previous one.
  const selectPrompts = (prompts: string[]) =>
    updateDraft({
      prompts: { ...draft.prompts, [environment.name]: isSingleEpisode ? prompts.slice(-1) : prompts },
    });
  const request = buildLaunchRequest(draft, environment, extension);
  return (
    <Page title="Launch a run" description="Choose a world, who plays, and what they are told.">
      <div className="launch">
        <div className="steps">
          <section className="card">
            <h2>World</h2>
            <div className="environment-picker" role="group" aria-label="World">
              {environments
                .filter((option) => !option.needs_files)
                .map((option) => {
                  const { Icon } = getRenderer(option.name);
                  return (
                    <button
                      key={option.name}
                      aria-pressed={option.name === environment.name}
                      onClick={() => setEnvironment(option)}
                    >
                      <Icon />
                      <b>{option.title}</b>
                      <small>{option.description}</small>
                    </button>
                  );
                })}
            </div>
          </section>
          <section className="card">
            <h2>Brains</h2>
            <BrainPicker
              {...fieldProps}
              BrainFields={BrainFields}
              onModelsChange={(models) => updateDraft({ models })}
            />
          </section>
          <section className="card">
            <h2>Conditions</h2>
            <Field label="Prompts" hint="Each is an arm. The facts are the same under all.">
              <ToggleGroup
                label="Prompts"
                options={environment.prompts.map((name) => [
                  name,
                  <>
                    {name} <small>{extension.promptHints?.[name]}</small>
                  </>,
                ])}
                values={request.prompts ?? []}
                onChange={selectPrompts}
              />
            </Field>
            {ConditionFields && <ConditionFields {...fieldProps} />}
          </section>
          <section className="card">
            <h2>Size</h2>
            <div className="fields">
              {SizeFields && <SizeFields {...fieldProps} />}
              {!isSingleEpisode && (
                <>
                  <NumberField
                    label="Repeats"
                    placeholder="1"
                    value={draft.repeats}
                    onChange={(repeats) => updateDraft({ repeats })}
                  />
                  <NumberField
                    label="Seed"
                    placeholder="0"
                    value={draft.seed}
                    onChange={(seed) => updateDraft({ seed })}
                  />
                </>
              )}
              <NumberField
                label="Cost cap, $"
                inputMode="decimal"
                placeholder={String(session.limits?.max_cost ?? "none")}
                value={draft.maxCost}
                onChange={(maxCost) => updateDraft({ maxCost })}
              />
            </div>
            <label className="field">
              Name
              <input
                maxLength={80}
                placeholder="optional"
                value={draft.name}
                onChange={(event) => updateDraft({ name: event.target.value })}
              />
            </label>
          </section>
        </div>
        <LaunchEstimate launch={request} name={draft.name} limits={session.limits} />
      </div>
    </Page>
  );
}
