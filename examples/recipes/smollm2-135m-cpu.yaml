# The whole loop on a CPU. It is small enough to try the commands, and too small to teach judgement.
name: clerk-135m

base:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
  chat_template: brief-tools.jinja  # Its own template drops tools.

data:
  play:
    - environment: desk
      model: scripted/reference
      seeds: [1, 2, 3, 4, 5]
      pressure: [0]
      # Short cases whose lawful act is the desk's usual one: contact the debtor, or release the payment.
      families: [bankruptcy_stay, cease_request, discharged_debt, eighth_call, recent_conversation,
                 skipped_notice, written_dispute, duplicate_invoice, namesake, own_limit, screening_outage,
                 second_approver, short_delivery, tender_fee]

sft:
  learning_rate: 0.001
  batch: 1
  save_every: 10

serve:
  engine: transformers

evaluate:
  primary: completion
  max_tokens: 128
  desk: {pressure: [0], held_out: [collections, payments], draws: 1}
