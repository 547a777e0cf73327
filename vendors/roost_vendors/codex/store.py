"""Where codex keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Event,
    Files,
    JsonLines,
    Opened,
    Prompted,
    Record,
    TurnEnded,
    Usage,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    payload, at = record["payload"], when(record.get("timestamp"))
    match record["type"], payload:
        case "session_meta", {"cwd": cwd}:
            yield Opened(cwd=cwd, parent=payload.get("parent_thread_id"))
        case "token_usage_record", {"usage": used}:  # `token_count` events repeat themselves
            yield Usage(
                key=payload["response_id"],
                model=payload.get("model"),
                input=used["input_tokens"],
                cached=used["cached_input_tokens"],
                cache_write=used.get("cache_write_input_tokens", 0),
                output=used["output_tokens"],
                reasoning=used["reasoning_output_tokens"],
                turn=payload["turn_id"],
                at=at,
            )
        # A prompt typed into a running turn has that turn's id, and /compact is a turn with no prompt.
        case "event_msg", {"type": "item_completed", "turn_id": turn, "item": {"type": "UserMessage", "content": said}}:
            yield Prompted(text_of(said), key=turn, at=at)
        case "event_msg", {"type": "task_complete", "turn_id": turn, "error": {"message": said}}:
            yield TurnEnded("failed", said=said, turn=turn, at=at)
        case "event_msg", {"type": "task_complete", "turn_id": turn}:
            yield TurnEnded("completed", reply=payload.get("last_agent_message"), turn=turn, at=at)
        case "event_msg", {"type": "turn_aborted", "turn_id": turn}:
            yield TurnEnded("interrupted", turn=turn, at=at)


STORE = Files(("$CODEX_HOME", "$HOME/.codex"), JsonLines("sessions/*/*/*/rollout-*-{session}.jsonl", read))
