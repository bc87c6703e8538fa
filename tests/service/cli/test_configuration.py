"""``--config``, ``--log-level`` and ``--log-format``."""

import json
import logging
from pathlib import Path

import click
import pytest

from service.cli import logs
from service.cli.main import main
from service.cli.options.common import build_settings
from tests.support.commands import run_cli

CONFIG = """
sources = ["-"]
checkpoint_seconds = 3
until-end = true
lang = ["en", "de"]
mute-word = "spam"
like = "from the file"
sort = "trend"  # An option of another command.

[kafka-option]
client.rack = "eu-1"
"""


@pytest.fixture(autouse=True)
def restore_logging():
    yield
    logs.set_log_format("text")
    for package in logs.PACKAGES:
        logging.getLogger(package).setLevel(logging.NOTSET)


def parse_run(config, *arguments, root_arguments=()):
    Path("nplsa.toml").write_text(config)
    root = main.make_context("nplsa", [*root_arguments, "run"])
    return build_settings(main.commands["run"].make_context("run", list(arguments), root).params)


def test_file_gives_options_and_sources():
    settings = parse_run(CONFIG, "--config", "nplsa.toml")
    assert settings.source_names == ["-"]
    assert (settings.checkpoint_seconds, settings.until_end) == (3, True)
    assert dict(settings.kafka.options) == {"client.rack": "eu-1"}
    assert settings.input_options.lang == ("en", "de")
    assert settings.input_options.mute_word == ("spam",)


def test_command_line_wins_then_the_environment(monkeypatch):
    root_arguments = ("--config", "nplsa.toml")
    assert parse_run(CONFIG, root_arguments=root_arguments).like == "from the file"
    monkeypatch.setenv("NPLSA_LIKE", "environment")
    assert parse_run(CONFIG, root_arguments=root_arguments).like == "environment"
    assert parse_run(CONFIG, "--like", "argument", "--config", "nplsa.toml").like == "argument"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('tokn = "hunter2"', "did you mean 'token'"),
        ("token = hunter2", "as TOML"),
        ('token = ["hunter2"]', "single value"),
        ('state = "mysql://me:hunter2@host"', "redis://"),
        ("listen = 99999", "HOST:PORT"),
    ],
)
def test_invalid_file_is_refused_without_quoting_values(config, message):
    with pytest.raises(click.UsageError, match=message) as error:
        parse_run(config, "-", "--config", "nplsa.toml")
    assert "hunter2" not in error.value.format_message()


def test_every_command_has_the_general_options():
    for command in (*main.commands.values(), *main.commands["state"].commands.values()):
        assert {"config", "log_level", "log_format"} <= {option.name for option in command.params}


def test_log_level_before_the_command_overrides_the_file():
    config = f'log-level = "error"{CONFIG}'
    parse_run(config, "--config", "nplsa.toml")
    assert logging.getLogger("service").level == logging.ERROR
    parse_run(config, "--config", "nplsa.toml", root_arguments=("--log-level", "DEBUG"))
    assert logging.getLogger("service").level == logging.DEBUG


def test_error_message_has_no_credentials_or_control_characters(capsys):
    logs.report_error("redis://me:hunt@er2@host:1/0?db=1&password=hunter2 said \x1b[2J")
    expected = "Error: redis://host:1/0?db=1&password=*** said \\x1b[2J\n"
    assert capsys.readouterr().err == expected


def test_json_log_includes_the_final_error():
    Path("posts.jsonl").write_text('{"text": "ferry cancelled"}')
    arguments = ("run", "posts.jsonl", "--report", "missing/report.html", "--log-format", "json")
    entry = json.loads(run_cli(*arguments, status=1).stderr)
    assert entry["level"] == "ERROR"
    assert "missing/report.html" in entry["message"]
