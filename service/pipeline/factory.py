"""Creates sources, sinks and the empty model from the settings."""

from contextlib import ExitStack, closing

from consumers.factory import make_source
from consumers.multiplexer import SourceMultiplexer
from nplsa.model.recording import State
from nplsa.model.state import ModelState
from service.settings import Settings
from service.sinks.base import Sink
from service.sinks.factory import open_sink
from service.sinks.writer import OutputWriter
from state.checkpoint import Checkpoint, ConsumerProgress


def make_multiplexer(settings: Settings) -> SourceMultiplexer:
    sources = [
        make_source(
            address,
            kafka=settings.kafka,
            input_options=settings.input_options,
            until_end=settings.until_end,
        )
        for address in settings.sources
    ]
    return SourceMultiplexer(sources)


def make_empty_checkpoint(settings: Settings) -> Checkpoint:
    stop_words = sorted(settings.input_options.stop_word)
    state = State.from_model(ModelState.empty(stop_words, settings.embedding_model))
    return Checkpoint(state, ConsumerProgress(stop_words=stop_words))


def open_writer(
    settings: Settings,
    stack: ExitStack,
    *,
    is_checkpointed: bool = False,
    saved_lengths: dict[str, int] | None = None,
) -> OutputWriter:
    """Open the configured sinks. ``saved_lengths`` are from the resumed checkpoint, if any."""

    def open_target(target: str | None) -> Sink | None:
        if not target:
            return None
        sink = open_sink(target, settings, is_checkpointed, saved_lengths)
        return stack.enter_context(closing(sink))

    return OutputWriter(
        assignments=open_target(settings.assignments),
        dead_letters=open_target(settings.dead_letters),
        events=None if settings.webhook_url else open_target(settings.events),
    )
