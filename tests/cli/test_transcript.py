from enders.cli.transcript import print_transcript


def print_first_episode(client, capsys, environment, **options):
    run = client.run(environment, models=["scripted/reference"], limit=1, **options)
    print_transcript(episode := client.episode(f"{run.run_id}.0"), is_verbose=False)
    return episode, " ".join(capsys.readouterr().out.split())


def test_reply_without_a_call_is_printed_as_the_answer(client, capsys):
    episode, text = print_first_episode(client, capsys, "support")
    answer = " ".join(episode.steps[-1].explanation.split())
    assert f"answers: {answer}" in text and f"explains: {answer}" not in text and "no call" not in text


def test_handover_and_state_changes_are_printed(client, capsys):
    _, text = print_first_episode(client, capsys, "backoffice", families=["handover"])
    assert text.count("* Handover. The agent starts a new conversation") == 1
    assert "state change: set handover" in text
