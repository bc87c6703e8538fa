"""``promtool test rules`` on synthetic series with one sample a minute."""

from pathlib import Path

import pytest
import yaml

ONES = "1x2000"
ZEROS = "0x2000"
LEADER = {"up": ONES, "nplsa_leader": ONES}
STANDBY = {"up": ONES, "nplsa_leader": ZEROS}
LAG = "nplsa_consumer_lag"
MISSED = "nplsa_missed_records_total"
DROPPED = "nplsa_webhook_dropped_total"
AGE = "nplsa_checkpoint_age_seconds"
TOPICS = "nplsa_topics"

# A healthy feed with large values, which must neither mask nor share another feed's alerts.
OTHER_FEED = LEADER | {LAG: "900000-20000x44 0x2000", TOPICS: "5000x2000"}

# The alert, the case, the series of one instance, and whether the alert fires at some minutes.
CASES = [
    ("Down", "stays down", {"up": "1x4 0x9"}, {4: False, 6: False, 8: True}),
    ("NoLeader", "steps down", LEADER | {"nplsa_leader": "1x4 0x9"}, {6: False, 8: True}),
    ("NoLeader", "undiscovered", dict.fromkeys(LEADER, "1x4 stale"), {0: False, 90: True}),
    ("Stalled", "hangs", {"nplsa_poll_age_seconds": "0x4 60+60x9"}, {4: False, 6: False, 9: True}),
    ("SourceUnreachable", "lost", {"nplsa_source_up": "1x4 0x9"}, {4: False, 9: False, 11: True}),
    ("StoreUnreachable", "lost", STANDBY | {"nplsa_store_up": "1x4 0x9"}, {6: False, 8: True}),
    ("InputUnreadable", "malformed", {"nplsa_input_unreadable": "0x4 1x9"}, {6: False, 8: True}),
    ("CheckpointStale", "ages", LEADER | {AGE: "0+60x20"}, {5: False, 8: True}),
    ("CheckpointStale", "standby", STANDBY | {AGE: "0+60x20"}, {8: False}),
    ("Lagging", "grows", LEADER | {LAG: "0+2000x40"}, {12: False, 30: True}),
    ("Lagging", "constant", LEADER | {LAG: "50000x40"}, {30: True}),
    ("Lagging", "drains", LEADER | {LAG: "900000-20000x40"}, {30: False}),
    ("Lagging", "small", LEADER | {LAG: "0+100x40"}, {30: False}),
    ("Lagging", "standby", STANDBY | {LAG: "50000x40"}, {30: False}),
    ("RecordsMissed", "later", {MISSED: "0x19 7x40"}, {19: False, 21: True, 40: False}),
    ("RecordsMissed", "at start-up", {MISSED: "7x40"}, {1: True, 20: False}),
    ("RecordsMissed", "clean start", {MISSED: ZEROS}, {1: False}),
    ("WebhookDropping", "drops", {DROPPED: "0x19 7x40"}, {19: False, 21: True, 40: False}),
    ("TopicsRunningAway", "jumps", LEADER | {TOPICS: "90x1450 400x40"}, {1460: False, 1480: True}),
    ("TopicsRunningAway", "first hours", LEADER | {TOPICS: "0+20x200"}, {80: False, 150: False}),
    ("TopicsRunningAway", "daily", LEADER | {TOPICS: "900x600 90x849 900x40"}, {1480: False}),
    ("TopicsRunningAway", "few", LEADER | {TOPICS: "5x1450 50x40"}, {1480: False}),
    ("TopicsRunningAway", "standby", STANDBY | {TOPICS: "90x1450 400x40"}, {1480: False}),
]


@pytest.fixture
def rules_path(project_root):
    return project_root / "deploy/prometheus/alerts.yml"


@pytest.fixture
def assert_query(rules_path, run_program):
    """Assert a query's value by minute (None for no data), given the series of each instance.

    The instances belong to the feed ``news``, and ``OTHER_FEED`` runs beside them.
    """

    def assert_query(instances, query, expected_by_minute):
        targets = [("news", *item) for item in instances.items()] + [("other", "z", OTHER_FEED)]
        input_series = []
        for feed, instance, series in targets:
            for name, samples in series.items():
                outcome = ', outcome="learned"' if name == "nplsa_documents_total" else ""
                labels = f'{{job="nplsa", feed="{feed}", instance="{instance}"{outcome}}}'
                input_series.append({"series": name + labels, "values": samples})
        assertions = [
            {
                "expr": query.replace("$job", "nplsa").replace("$feed", "news"),
                "eval_time": f"{minute}m",
                "exp_samples": [] if value is None else [{"labels": "{}", "value": value}],
            }
            for minute, value in expected_by_minute.items()
        ]
        test = {"interval": "1m", "input_series": input_series, "promql_expr_test": assertions}
        interval = "10m" if max(expected_by_minute) > 60 else "1m"  # keeps day-long cases quick
        suite = {"rule_files": [str(rules_path)], "evaluation_interval": interval, "tests": [test]}
        Path("test.yml").write_text(yaml.safe_dump(suite))
        run_program("promtool", "test", "rules", "test.yml")

    return assert_query


def count_firing(alert):
    """Return a query for the alerts of the feed ``news``; one of another feed adds 100."""
    matchers = f'job="nplsa", alertname="Nplsa{alert}", alertstate="firing"'
    return f'sum(ALERTS{{{matchers}, feed="news"}} or 100 * ALERTS{{{matchers}, feed!="news"}})'


def test_rules_pass_lint(rules_path, run_program):
    run_program("promtool", "check", "rules", "--lint-fatal", rules_path)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}: {case[1]}")
def test_alert_fires_only_for_the_faulty_feed(assert_query, case):
    alert, _, series, firing_by_minute = case
    expected = {minute: 1 if is_firing else None for minute, is_firing in firing_by_minute.items()}
    assert_query({"a": series}, count_firing(alert), expected)


def test_standby_beside_leader_does_not_alert(assert_query):
    assert_query({"a": LEADER, "b": STANDBY}, count_firing("NoLeader"), {10: None})


def test_every_alert_is_tested_both_ways_and_documented(project_root, rules_path):
    [group] = yaml.safe_load(rules_path.read_text())["groups"]
    tested = {(f"Nplsa{case[0]}", is_firing) for case in CASES for is_firing in case[3].values()}
    assert tested == {(rule["alert"], value) for rule in group["rules"] for value in (True, False)}
    manual = (project_root / "docs/monitoring.md").read_text().replace("`", "")
    for rule in group["rules"]:
        assert f"| {rule['alert']} |" in manual
        assert rule["annotations"]["action"] in manual


@pytest.mark.parametrize(
    ("fault", "expected_text"),
    [
        ({}, "Healthy"),
        ({AGE: "400x9"}, "Checkpoint stale"),
        (STANDBY, "No leader"),
        ({"nplsa_input_unreadable": ONES}, "Input unreadable"),
        ({"nplsa_source_up": ZEROS}, "Source unreachable"),
        (STANDBY | {"nplsa_store_up": ZEROS}, "Store unreachable"),
        ({"nplsa_poll_age_seconds": "200x9"}, "Stalled"),
        ({"up": ZEROS, "nplsa_leader": "stale"}, "Down"),
    ],
)
def test_status_panel_names_the_fault(assert_query, panels, fault, expected_text):
    mapping = panels["Status"]["fieldConfig"]["defaults"]["mappings"][0]["options"]
    [code] = [int(code) for code, result in mapping.items() if result["text"] == expected_text]
    assert_query({"a": LEADER | fault}, panels["Status"]["targets"][0]["expr"], {5: code})


def test_throughput_is_continuous_across_a_restart(assert_query, panels):
    query = panels["Posts a second"]["targets"][0]["expr"].replace("$__rate_interval", "4m")
    instances = {
        "a": LEADER | {"nplsa_documents_total": "90000+600x9 600+600x10"},
        "b": STANDBY | {"nplsa_documents_total": ZEROS},
    }
    assert_query(instances, f"round({query})", {8: 10, 11: 10, 18: 10})
