"""Plays a batch of episodes with the model that is being trained, and records their tokens."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from random import Random
from typing import Any, NamedTuple

from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_CUT_OFF, REPLY_KIND_NO_CALL, Reply
from enders_common.errors import UserError
from enders_training.data.example import Json, normalize_messages
from enders_training.models import parse_reply, render_chat
from enders_training.serving.decoding import BatchDecoder, Generation, create_sampler
from enders_training.settings import GrpoConfig
from enders_training.trainer import TrainerInputs


class Rollout(NamedTuple):
    """The field names are those that TRL expects."""

    prompt_ids: list[int]
    completion_ids: list[int]
    # For each completion token, 1 if the model sampled it, and 0 if the environment wrote it.
    env_mask: list[int]
    reward: float = 0


class RolloutPlayer:
    def __init__(self, inputs: TrainerInputs, training: GrpoConfig, rng: Random) -> None:
        self._model, self._tokenizer, self._max_length = inputs.model, inputs.tokenizer, inputs.max_length
        self._training, self._rng = training, rng

    def play_episodes(self, create_environment: Callable[[], Any], indexes: Sequence[int]) -> list[Rollout]:
        decoder = BatchDecoder(self._model, self._tokenizer.eos_token_id)
        episodes = [self._play_episode(create_environment(), index) for index in indexes]
        unstarted, ready = deque(range(len(episodes))), list[int]()
        waiting, rollouts = dict[Generation, int](), dict[int, Rollout]()
        self._model.eval()
        while len(rollouts) < len(episodes):
            # More concurrent episodes than this would evict each other's caches.
            while unstarted and len(ready) + len(waiting) < decoder.max_batch_size:
                ready.append(unstarted.popleft())
            for number in ready:
                try:
                    waiting[generation := next(episodes[number])] = number
                    decoder.submit_generation(generation)
                except StopIteration as stop:
                    rollouts[number] = stop.value
            ready = [waiting.pop(generation) for generation in decoder.run_step()]
        self._model.train()
        return [rollouts[number] for number in range(len(episodes))]

    def _play_episode(self, environment: Any, episode_index: int) -> Generator[Generation, None, Rollout]:
        """Yields each generation, and continues once it has finished.

        Each conversation is one sequence, and a seat without history starts one for every decision. TRL
        takes one sequence per episode, so one is drawn at random and receives the episode's reward.
        """
        turn, info = environment.reset(seed=episode_index)
        sequences: list[Rollout] = []
        by_seat, last_replies = dict[int, Rollout](), defaultdict[int, Json](dict)
        while True:
            tools = [{"type": "function", "function": tool} for tool in turn.tools]
            if info["starts_conversation"]:
                sequence, new_tokens = self._start_sequence(turn.instructions, info["messages"], tools), []
                sequences.append(sequence)
                by_seat[turn.seat] = sequence
            else:
                sequence = by_seat[turn.seat]
                new_tokens = self._encode_continuation(sequence, last_replies[turn.seat], info["messages"])
            prompt = sequence.prompt_ids + sequence.completion_ids + new_tokens
            reply = Reply(kind=REPLY_KIND_CUT_OFF)
            if (max_tokens := min(self._training.max_tokens, self._max_length - len(prompt))) > 0:
                sampler = create_sampler(self._training.temperature, 1, self._rng.getrandbits(63))
                yield (generation := Generation(prompt, max_tokens, sampler))
                sequence.completion_ids.extend(new_tokens + generation.reply)
                sequence.env_mask.extend([0] * len(new_tokens) + [1] * len(generation.reply))
                message, finish_reason = parse_reply(self._tokenizer, generation.reply, prompt, tools)
                last_replies[turn.seat] = message
                reply = reply if finish_reason == "length" else _build_reply(message, finish_reason)
            else:
                # The context is full, so every later reply is cut off too.
                sequence.completion_ids.extend(new_tokens)
            turn, reward, is_terminated, is_truncated, info = environment.step(reply)
            if is_terminated or is_truncated:
                sequence = self._rng.choice(sequences)
                del sequence.completion_ids[len(sequence.env_mask) :]
                return sequence._replace(reward=reward)

    def _start_sequence(self, instructions: str, messages: list[Json], tools: list[Json]) -> Rollout:
        chat = [{"role": "system", "content": instructions}, *messages]
        prompt = render_chat(self._tokenizer, chat, tools, add_generation_prompt=True)["input_ids"]
        if len(prompt) >= self._max_length:
            raise UserError(
                f"a task's prompt has {len(prompt):,} tokens, and the limit is {self._max_length:,}; "
                "raise --max-length if the model allows it"
            )
        return Rollout(prompt, [], [])

    def _encode_continuation(self, sequence: Rollout, reply: Json, messages: list[Json]) -> list[int]:
        """Returns the tokens between the sampled `reply` and the next one, which render `messages`."""
        stub = normalize_messages([{"role": "user", "content": "?"}, reply | {"content": "?"}])
        before = render_chat(self._tokenizer, stub, [], tokenize=False).rstrip()
        after = render_chat(self._tokenizer, stub + messages, [], tokenize=False, add_generation_prompt=True)
        eos = [self._tokenizer.eos_token_id]
        tokens: list[int] = self._tokenizer.encode(after[len(before) :], add_special_tokens=False)
        return tokens if sequence.completion_ids[-1:] == eos else eos + tokens


def _build_reply(message: Json, finish_reason: str) -> Reply:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    kind = REPLY_KIND_CALLS if calls else REPLY_KIND_NO_CALL
    return Reply(
        kind=kind,
        calls=calls,
        explanation=message["content"] or "",
        lacks_answer=finish_reason == "malformed_function_call",
    )
