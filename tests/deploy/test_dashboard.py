import json
import re
import sys

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard


def test_the_committed_json_is_what_the_script_prints(project_root, run_program, dashboard):
    assert (
        json.loads(run_program(sys.executable, project_root / "deploy/grafana/dashboard.py"))
        == dashboard
    )


def test_dashboard_round_trips_through_the_sdk_model(dashboard):
    register_default_plugins()
    assert json.loads(JSONEncoder().encode(Dashboard.from_json(dashboard))) == dashboard


def test_panels_fill_the_grid_without_overlap(dashboard):
    positions = [panel["gridPos"] for panel in dashboard["panels"]]
    cells = [
        (y, x)
        for position in positions
        for y in range(position["y"], position["y"] + position["h"])
        for x in range(position["x"], position["x"] + position["w"])
    ]
    assert sorted(cells) == [(y, x) for y in range(max(cells)[0] + 1) for x in range(24)]


def test_ids_and_titles_are_distinct(dashboard, panels):
    for key in ("id", "title"):
        assert len({panel[key] for panel in dashboard["panels"]}) == len(dashboard["panels"])
    for panel in panels.values():
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"]) > 0


def test_every_selector_is_restricted_to_one_feed(dashboard, panels):
    assert [variable["name"] for variable in dashboard["templating"]["list"]] == ["job", "feed"]
    for panel in panels.values():
        for target in panel["targets"]:
            selectors = re.findall(
                r"\b(?:nplsa_\w+|process_\w+|up|ALERTS)\b(?=(.*))", target["expr"]
            )
            assert selectors
            assert all(rest.startswith('{job="$job", feed="$feed"') for rest in selectors)


def test_every_query_goes_to_the_provisioned_datasource(project_root, panels):
    provisioned = project_root / "deploy/grafana/provisioning/datasources/prometheus.yml"
    [source] = yaml.safe_load(provisioned.read_text())["datasources"]
    for panel in panels.values():
        for part in (panel, *panel["targets"]):
            assert part["datasource"] == {"type": source["type"], "uid": source["uid"]}
