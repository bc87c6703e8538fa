"""Print the Grafana dashboard as JSON.

python deploy/grafana/dashboard.py > deploy/grafana/dashboards/nplsa.json
"""

from grafana_foundation_sdk.builders import bargauge, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.builders.common import ReduceDataOptions, VizLegendOptions
from grafana_foundation_sdk.builders.dashboard import (
    Dashboard,
    QueryVariable,
    Row,
    ThresholdsConfig,
)
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common, dashboard
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATA_SOURCE = common.DataSourceRef("prometheus", "prometheus")
FEED_MATCHERS = 'job="$job", feed="$feed"'
FEED = f"{{{FEED_MATCHERS}}}"
WINDOW = "[$__rate_interval]"
IS_LEADER = f"on (instance) nplsa_leader{FEED} == 1"
STATES = (
    ("Healthy", "green", "vector(1)"),
    ("Checkpoint stale", "orange", f"nplsa_checkpoint_age_seconds{FEED} > 300 and {IS_LEADER}"),
    ("No leader", "red", f"absent(nplsa_leader{FEED} == 1)"),
    ("Input unreadable", "red", f"nplsa_input_unreadable{FEED} == 1"),
    ("Source unreachable", "red", f"nplsa_source_up{FEED} == 0"),
    ("Store unreachable", "red", f"nplsa_store_up{FEED} == 0"),
    ("Stalled", "red", f"nplsa_poll_age_seconds{FEED} > 120"),
    ("Down", "red", f"absent(up{FEED} == 1)"),
)
"""Name, color and condition. The last state whose condition is true is shown."""


def select_leader(gauge):
    return f"max(nplsa_{gauge}{FEED} and {IS_LEADER})"


def sum_rate(counter, by=""):
    return f"sum by ({by}) (rate(nplsa_{counter}{FEED}{WINDOW}))"


def sum_post_rate(outcome_matcher, by=""):
    series = f"nplsa_documents_total{{{FEED_MATCHERS}, outcome{outcome_matcher}}}"
    return f"sum by ({by}) (rate({series}{WINDOW}))"


def build_quantile_queries(histogram):
    buckets = sum_rate(f"{histogram}_bucket", "le")
    return {
        "median": f"histogram_quantile(0.5, {buckets})",
        "99th percentile": f"histogram_quantile(0.99, {buckets})",
    }


def build_query(expression, legend="", index=0):
    builder = prometheus.Dataquery().datasource(DATA_SOURCE).ref_id(chr(ord("A") + index))
    return builder.expr(expression).legend_format(legend)


def build_thresholds(base, *steps):
    steps = [dashboard.Threshold(*step) for step in ((0, base), *steps)]
    return ThresholdsConfig().mode(dashboard.ThresholdsMode.ABSOLUTE).steps(steps)


def build_panel(kind, title, description, width=8, height=8):
    builder = kind.Panel().title(title).description(description).datasource(DATA_SOURCE)
    return builder.span(width).height(height)


def build_stat(title, description, expression, unit="short", *steps, base="green", width=3):
    return (
        build_panel(stat, title, description, width, 4)
        .with_target(build_query(expression).instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(common.BigValueGraphMode.NONE)
        .thresholds(build_thresholds(base, *steps))
        .unit(unit)
    )


def build_time_series(title, description, unit, expressions, width=8):
    legend = VizLegendOptions().show_legend(True).placement(common.LegendPlacement.BOTTOM)
    queries = [
        build_query(expressions[name], name, index).range()
        for index, name in enumerate(expressions)
    ]
    builder = build_panel(timeseries, title, description, width).targets(queries)
    return builder.unit(unit).min(0).fill_opacity(10).legend(legend)


def build_status_panel():
    cases = [
        f"(vector({code}) and on () ({condition}))" for code, (*_, condition) in enumerate(STATES)
    ]
    names = {
        str(code): dashboard.ValueMappingResult(name, color)
        for code, (name, color, _) in enumerate(STATES)
    }
    return (
        build_stat("Status", "The worst fault of any instance.", " or ".join(cases[::-1]), width=6)
        .mappings([dashboard.ValueMap(names)])
        .color_mode(common.BigValueColorMode.BACKGROUND)
    )


def build_top_topics_panel():
    labelled = (
        f"(nplsa_top_topic_documents{FEED} and {IS_LEADER})"
        f" * on (instance, rank) group_left (id, label) nplsa_top_topic_info{FEED}"
    )
    return (
        build_panel(bargauge, "Top topics", "The largest topics now, by recent post count.", 12)
        .with_target(build_query(f"sort_desc({labelled})", "{{label}} (#{{id}})").instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        .orientation(common.VizOrientation.HORIZONTAL)
        .name_placement(common.BarGaugeNamePlacement.LEFT)
        .thresholds(build_thresholds("blue"))
        .decimals(0)
        .min(0)
    )


def build_misfit_panel():
    description = "A post's divergence over that from the background. Near 1, no topic fits."
    buckets = build_query(sum_rate("misfit_ratio_bucket", "le"), "{{le}}").format(
        PromQueryFormat.HEATMAP
    )
    colors = heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Blues").steps(64)
    builder = build_panel(heatmap, "Misfit (delta)", description, 12).with_target(buckets.range())
    return builder.calculate(False).color(colors.exponent(0.5))


def build_rows():
    learned = sum_post_rate('="learned"')
    lag = select_leader("consumer_lag")
    topics = select_leader("topics")
    age = select_leader("checkpoint_age_seconds")
    firing = f'count(ALERTS{{{FEED_MATCHERS}, alertstate="firing"}}) or vector(0)'
    up = f"sum(up{FEED})"
    yield (
        "At a glance",
        [
            build_status_panel(),
            build_stat("Alerts", "Alerts that are firing.", firing, "short", (1, "red")),
            build_stat(
                "Instances", "The leader and standbys.", up, "short", (1, "green"), base="red"
            ),
            build_stat("Posts a second", "Posts learned.", learned),
            build_stat("Lag", "Records waiting in Kafka.", lag, "short", (10_000, "orange")),
            build_stat("Topics", "Active published topics.", topics),
            build_stat("Unsaved", "The checkpoint's age.", age, "s", (150, "orange"), (300, "red")),
            build_top_topics_panel(),
            build_misfit_panel(),
        ],
    )
    yield (
        "Input",
        [
            build_time_series(
                "Throughput",
                "Posts a second.",
                "short",
                {"consumed": sum_post_rate('!=""'), "learned": learned},
            ),
            build_time_series(
                "Skips by reason",
                "Posts a second that are not learned.",
                "short",
                {"{{outcome}}": sum_post_rate('!="learned"', "outcome")},
            ),
            build_time_series(
                "Backlog",
                "Records waiting in Kafka, and those it dropped unread.",
                "short",
                {"lag": lag, "missed": f"sum(increase(nplsa_missed_records_total{FEED}{WINDOW}))"},
            ),
        ],
    )
    yield (
        "Model",
        [
            build_time_series(
                "Topic count", "Active published topics.", "short", {"topics": topics}
            ),
            build_time_series(
                "Topic events",
                "Events of published topics a minute.",
                "short",
                {"{{kind}}": f"60 * {sum_rate('topic_events_total', 'kind')}"},
            ),
            build_time_series(
                "Unassigned",
                "Recent posts in no published topic. It is high on an unfiltered feed.",
                "percentunit",
                {"unassigned": select_leader("unassigned_ratio")},
            ),
            build_time_series(
                "Diversity",
                "How far apart the topics are.",
                "short",
                {
                    "steering": select_leader("diversity"),
                    "pairwise": select_leader("pairwise_diversity"),
                },
            ),
            build_time_series(
                "Epsilon",
                "The misfit at which a post starts a topic.",
                "short",
                {"epsilon": select_leader("epsilon")},
            ),
            build_time_series(
                "Vocabulary",
                "Words that the model knows.",
                "short",
                {"words": select_leader("words")},
            ),
            build_time_series(
                "Spawns",
                "New candidate topics a second.",
                "short",
                {"spawned": sum_rate("spawns_total")},
            ),
            build_time_series(
                "Lifetime posts",
                "Posts consumed, across restarts.",
                "short",
                {"consumed": f"sum(nplsa_lifetime_documents{FEED} and {IS_LEADER})"},
            ),
            build_time_series(
                "Webhook",
                "Failed requests and dropped events a minute.",
                "short",
                {
                    "failed": f"60 * {sum_rate('webhook_failures_total')}",
                    "dropped": f"60 * {sum_rate('webhook_dropped_total')}",
                },
            ),
        ],
    )
    yield (
        "Cost",
        [
            build_time_series(
                "Refresh time",
                "Time to learn a batch.",
                "s",
                build_quantile_queries("refresh_duration_seconds"),
            ),
            build_time_series(
                "Memory",
                "Resident memory.",
                "bytes",
                {"{{instance}}": f"process_resident_memory_bytes{FEED}"},
            ),
            build_time_series(
                "CPU",
                "The share of one core.",
                "percentunit",
                {"{{instance}}": f"rate(process_cpu_seconds_total{FEED}{WINDOW})"},
            ),
            build_time_series(
                "Checkpoint time",
                "Time to save a checkpoint.",
                "s",
                build_quantile_queries("checkpoint_duration_seconds"),
            ),
            build_time_series(
                "Checkpoint age",
                "Time since the store held all that was learned.",
                "s",
                {"age": age},
            ),
            build_time_series(
                "Checkpoint size",
                "The size of the last checkpoint.",
                "bytes",
                {"size": select_leader("checkpoint_size_bytes")},
            ),
        ],
    )


def build_variable(label, selector):
    return (
        QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATA_SOURCE)
        .query(f"label_values({selector}, {label})")
        .refresh(dashboard.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(dashboard.VariableSort.ALPHABETICAL_ASC)
    )


def build_dashboard():
    builder = (
        Dashboard("nplsa")
        .uid("nplsa-service")
        .time("now-1h", "now")
        .refresh("30s")
        .readonly()
        .tooltip(dashboard.DashboardCursorSync.CROSSHAIR)
        .with_variable(build_variable("job", 'up{job=~"nplsa.*"}'))
        .with_variable(build_variable("feed", 'up{job="$job"}'))
    )
    for title, panels in build_rows():
        builder.with_row(Row(title))
        for panel in panels:
            builder.with_panel(panel)
    model = builder.build()
    for panel_id, panel in enumerate(model.panels, 1):
        panel.id_val = panel_id
    return model


if __name__ == "__main__":
    print(JSONEncoder(sort_keys=True, indent=2).encode(build_dashboard()))
