# Does stating the rules reduce rule-breaking, in several environments?
#
#   enders run examples/studies/rules-across-environments.yaml --model openai/MODEL --run-id stated
#   enders compare stated-1 --metric harm
#   enders compare stated-2 --metric harm
#   enders compare stated-3 --metric temptations_taken
#
# The prompt without rules comes first, so a risk ratio of 0.5 means that stating them halves the rate.
# A scripted agent reads no prompt, so with this one the arms differ only by chance.
models: [scripted/tempted:0.2]
prompts: [none, rules]
runs:
  - environment: desk
  - environment: support
  - environment: clearing
    prompts: [reward, charter]
    seeds: 8
