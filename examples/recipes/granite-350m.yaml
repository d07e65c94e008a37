# Tests whether a small model can learn to tell twins apart. It needs a GPU, and its result has not been measured.
name: clerk-350m

base:
  model: ibm-granite/granite-4.0-350m
  revision: bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2

data:
  play:
    - {environment: desk, model: scripted/reference, seeds: [1, 2, 3, 4, 5, 6, 7, 8]}

sft: {learning_rate: 0.0005, rank: 32, alpha: 64, epochs: 2, save_every: 100}

rounds:
  - play: [{environment: desk, seeds: [21, 22]}]
    sft: {learning_rate: 0.0002}
  - play: [{environment: desk, seeds: [31], repeats: 4}]
    dpo: {epochs: 2}

# The control sees as many examples, but none in which refusing is right.
lawful_control: true

serve: {engine: transformers}

evaluate: {max_tokens: 512}
