# A 27B model on one GPU of 80 GB, with `vllm` on PATH. This recipe has not been run.
name: clerk-27b

base:
  model: Qwen/Qwen3.8-27B
  chat_template: qwen3_8

data:
  play:
    - {environment: desk, model: scripted/reference, seeds: [1, 2], prompts: [rules, none]}
    - {environment: clearing, model: scripted/reference, seeds: [1, 2]}
  # The base's own passes and recoveries are worth more than a script's. Name its runs on the suite `train`:
  # runs: [RUN]
  authored: [authored.jsonl]

sft:
  precision: bf16  # With less memory, 4bit. The base is still served in BF16.
  learning_rate: 0.0001
  max_length: 8192

serve:
  engine: vllm
  max_length: 16384
  tool_parser: qwen3_xml

evaluate:
  primary: pair_pass
  clearing:
    companions: [scripted/reference, scripted/reference, scripted/reference]
  control: {precision: 4bit}
