"""The command line. Commands import what they need, so that ``--help`` is quick."""

import errno
import logging
import sys
from typing import Any

import click

from consumers.address import KafkaAddress, SourceAddress
from nplsa.errors import NplsaError
from service.cli.logs import configure_logging, report_error
from service.cli.options import common
from service.cli.options.base import ParsedType, option
from service.cli.options.embeddings import embedding_options
from service.cli.options.general import add_general_options
from service.cli.options.input import input_options, publish_input_options
from service.cli.options.kafka import kafka_consumer_options, kafka_options
from service.cli.process import configure_process, discard_standard_output
from service.cli.state import state
from service.cli.topics import edit, topics

log = logging.getLogger(__name__)

WRITE_ERROR_CODES = (errno.EBADF, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


class _RootGroup(click.Group):
    """Reports expected errors in one line, without a traceback."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        configure_process()
        configure_logging()
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            if error.filename or error.errno not in WRITE_ERROR_CODES:
                raise
            discard_standard_output()
            report_error(f"cannot write standard output: {error.strerror}")
        except NplsaError as error:
            report_error(str(error))
        sys.exit(1)

    def invoke(self, ctx: click.Context) -> None:
        super().invoke(ctx)
        sys.stdout.flush()


@click.group(cls=_RootGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nplsa", prog_name="nplsa")
def main() -> None:
    """Tell what a live feed is talking about, with nothing to tune.

    Every option can also be set in the environment (--state as NPLSA_STATE, and so on), or in
    the TOML file that --config names.
    """


@main.command()
@common.sources_argument
@common.state_option
@common.http_options
@common.event_options
@option("--until-end", is_flag=True, help="Stop once Kafka's backlog is consumed.")
@common.assignments_option
@common.export_option
@option(
    "--checkpoint-seconds",
    type=click.FloatRange(0),
    metavar="S",
    help="The longest time between checkpoints while posts arrive.  [default: 10 to 120, by cost]",
)
@common.like_option
@common.json_option
@common.report_option
@common.dead_letters_option
@common.overwrite_option
@common.ray_options
@embedding_options
@input_options
@kafka_options
@kafka_consumer_options
def run(**values: Any) -> None:
    """Learn topics from a stream.

    A SOURCE is a file, - for standard input, kafka://HOST:PORT/TOPIC, or Bluesky's Jetstream at
    wss://HOST. With the last two, state is kept in ./nplsa-TOPIC.sqlite and HTTP is served
    on 127.0.0.1:8000, unless --state and --listen say otherwise.
    """
    from service.cli.run import run_service

    run_service(common.build_settings(values))


@main.command()
@common.files_argument
@common.state_option
@common.assignments_option
@common.export_option
@common.like_option
@option(
    "--method",
    type=click.Choice(["nplsa", "paper", "plsa"]),
    default="nplsa",
    help="paper: its Algorithm 2, or Algorithm 1 given --epsilon. plsa: plain, given --topics.",
)
@option("--topics", type=int, metavar="K", help="For --method plsa.")
@option("--epsilon", type=float, help="For --method paper: the Δ in nats that starts a topic.")
@option("--pool-hashtags", is_flag=True, help="Make one document of each hashtag's posts.")
@common.json_option
@common.report_option
@common.dead_letters_option
@common.overwrite_option
@common.ray_options
@embedding_options
@input_options
@kafka_options
def fit(
    method: str, topics: int | None, epsilon: float | None, pool_hashtags: bool, **values: Any
) -> None:
    """Learn topics from a whole corpus at once, with no regard to order."""
    from nplsa.batch.fitting import FitOptions
    from service.cli.fit import fit_files

    try:
        fit_options = FitOptions(method, topics, epsilon, values["like"], pool_hashtags)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    settings = common.build_settings(values)
    if settings.embedding_model and (method != "nplsa" or pool_hashtags):
        raise click.UsageError("--embeddings requires --method nplsa, without --pool-hashtags")
    fit_files(settings, fit_options)


@main.command()
@common.files_argument
@option("--show-topics", is_flag=True, help="Also print each method's topics.")
@input_options
def compare(show_topics: bool, **values: Any) -> None:
    """Run nPLSA beside PLSA, LDA and HDP, and print the paper's metrics."""
    from service.cli.compare import compare_methods

    compare_methods(common.build_settings(values), show_topics)


@main.command()
@common.http_options
@option("--seed", default=0, help="Another seed gives another feed.")
@option("--rate", type=click.FloatRange(0, min_open=True), default=20.0, help="Posts a second.")
def demo(seed: int, rate: float, **values: Any) -> None:
    """Run the service on a simulated feed."""
    from service.cli.run import run_service

    log.info("this feed is simulated: its posts and stories are made up. Press Ctrl-C to stop")
    source = SourceAddress.parse(f"demo:?seed={seed}&rate={rate:f}")
    run_service(common.build_settings({"sources": (source,), **values}))


@main.command()
@common.sources_argument
@option("--to", required=True, type=ParsedType("kafka://...", KafkaAddress.parse))
@option("--partitions", type=click.IntRange(1), help="How many, if the topic has to be created.")
@kafka_options
@publish_input_options
def publish(to: KafkaAddress, partitions: int | None, **values: Any) -> None:
    """Copy a file or a feed into a Kafka topic."""
    from service.cli.publish import publish_records
    from service.cli.signals import install_stop_handlers

    publish_records(common.build_settings(values), to, partitions or -1, install_stop_handlers())


@main.command("compile")
def compile_command() -> None:
    """Compile the model for this machine ahead of time, as when building an image."""
    from service.cli.compile import compile_kernels

    compile_kernels()


main.add_command(topics)
main.add_command(edit)
main.add_command(state)
add_general_options(main)  # After the last command has been added.
