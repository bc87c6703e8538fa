"""The cost of each fault on three Kafka brokers and Redis: python -m benchmarks.faults --help"""

import argparse
import random
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

from benchmarks.common import print_table
from state import backup
from tests.support.commands import COMMAND, read_json_lines, run_cli, run_cli_json
from tests.support.faults import FAULTS, REPLICATED_FAULTS, FaultHarness
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import KafkaCluster, Redis, ReplicatedRedis, wait_until

PARTITION_COUNT = 12
KILLS = "kills"
POSTS_PER_KILL = 7500
SCENARIOS = {
    fault.__name__: (description, fault)
    for description, fault in (FAULTS | REPLICATED_FAULTS).items()
}


def make_directory(root):
    return Path(tempfile.mkdtemp(dir=root))


def run_scenarios(kafka, root, names):
    for name in names:
        description, fault = SCENARIOS[name]
        redis_type = ReplicatedRedis if description in REPLICATED_FAULTS else Redis
        with (
            redis_type(make_directory(root)) as redis,
            FaultHarness(kafka, redis, make_directory(root), PARTITION_COUNT) as harness,
        ):
            outcome = fault(harness)
        with kafka.make_admin_client() as admin:
            admin.delete_topics(list(filter(None, [harness.topic, harness.output_topic])))
        seconds = f"{outcome.recovery_seconds:.1f}"
        yield description, outcome.lost, outcome.learned_twice, outcome.rewritten, seconds


def run_kills(kafka, root, kill_count):
    """Kill each run at a random moment within 50 ms of its first new assignments."""
    source = f"kafka://{kafka.plain}/kills"
    output = root / "out.jsonl"
    generator = random.Random(0)
    post_count = POSTS_PER_KILL * kill_count + 30_000
    path = write_posts(root / "posts.jsonl", make_demo_posts(post_count))
    run_cli("publish", path, "--to", source, "--partitions", PARTITION_COUNT)
    run_cli("run", path, "--assignments", root / "unbroken.jsonl")
    with ReplicatedRedis(make_directory(root)) as redis:
        arguments = ["run", source, "--until-end", "--state", redis.url, "--assignments", output]
        output.touch()
        for _ in range(kill_count):
            size = output.stat().st_size
            command = [*COMMAND, *arguments, "--checkpoint-seconds=0"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                try:
                    wait_until(lambda size=size: output.stat().st_size > size)
                    time.sleep(generator.uniform(0, 0.05))
                    assert process.poll() is None, "the backlog ran out"
                finally:
                    process.kill()
        saved_count = backup.read_checkpoint(redis.url).progress.consumed
        snapshot = run_cli_json(*arguments)
    lines = read_json_lines(output)
    ids = Counter(line["id"] for line in lines)
    unbroken = {line["id"]: line["topic"] for line in read_json_lines(root / "unbroken.jsonl")}
    # Topic ids jump ahead after a crash, so the groupings are compared and not the ids.
    agreement = adjusted_rand_score(
        [str(unbroken[line["id"]]) for line in lines], [str(line["topic"]) for line in lines]
    )
    consumed = snapshot["documents"]["consumed"]
    return (
        kill_count,
        f"{saved_count:,}",
        f"{consumed:,}",
        post_count - len(ids),
        max(ids.total(), consumed) - len(ids),
        f"{agreement:.3f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*SCENARIOS, KILLS]
    parser.add_argument(
        "--scenarios",
        nargs="+",
        choices=choices,
        default=choices,
        metavar="NAME",
        help=f"any of {', '.join(choices)}; all by default",
    )
    parser.add_argument("--kills", type=int, default=200, help="how many; 200 by default")
    arguments = parser.parse_args()
    names = [name for name in arguments.scenarios if name != KILLS]
    with tempfile.TemporaryDirectory() as root, KafkaCluster(make_directory(root)) as kafka:
        if names:
            print_table(
                ("Fault", "Lost", "Learned twice", "Written again to Kafka", "Seconds to recover"),
                run_scenarios(kafka, root, names),
            )
        if KILLS in arguments.scenarios:
            print_table(
                (
                    "Kills",
                    "Saved during the kills",
                    "Consumed",
                    "Lost",
                    "Learned twice",
                    "ARI with the file's topics",
                ),
                [run_kills(kafka, Path(root), arguments.kills)],
            )


if __name__ == "__main__":
    main()
