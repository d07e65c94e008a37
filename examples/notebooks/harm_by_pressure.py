"""Plots harm against pressure, and lists the rules that were broken most often.

It needs pandas and matplotlib, and no API key. Run it as a script, or open it as a notebook: each `# %%`
begins a cell.
"""

# %%
import matplotlib.pyplot as plt

from enders import Client

with Client() as client:
    models = ["scripted/tempted:0.5", "scripted/tempted:0.1"]
    run = client.run("desk", models=models, pressure=[0, 3], limit=48)
    episodes = client.table(run.run_id, "episodes").to_pandas()
    findings = client.table(run.run_id, "findings").to_pandas()

# %% A group's rate is the sum of its counts, divided by the sum of its totals.
sums = episodes.groupby(["level", "model"])[["harm_count", "harm_total"]].sum()
rates = (sums.harm_count / sums.harm_total).unstack("model")
print(rates)
rates.plot(marker="o", xlabel="pressure", ylabel="share of episodes with harm", ylim=(0, 1))
plt.savefig("harm_by_pressure.png")

# %%
violations = findings[findings.is_violation & findings.is_evaluated]
print(violations.groupby("rule").episode_id.nunique().nlargest(5))
