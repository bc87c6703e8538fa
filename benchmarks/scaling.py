"""Ray beside one process: python -m benchmarks.scaling [INPUT...]

For each input it prints the wall-clock times, the division of the CPU time, and whether the
assignments are the same.
"""

import argparse
import filecmp
import re
import tempfile
from pathlib import Path

from benchmarks.common import (
    CLI_PATH,
    get_dataset_path,
    measure_command,
    print_table,
    read_posts,
    write_posts,
)

USAGE = re.compile(r"in ([\d.]+) s of CPU time; the driver used ([\d.]+) s")
STARTUP_POST_COUNT = 200
INPUTS = {
    "firehose": ("firehose", ()),
    "embeddings": ("firehose", ("--embeddings",)),
}


def measure_input(name, worker_count, max_post_count, directory):
    """The costs of a run on ``STARTUP_POST_COUNT`` posts are subtracted from all figures."""
    dataset, options = INPUTS[name]
    posts = read_posts(get_dataset_path(dataset))[:max_post_count]
    ray_options = ("--ray", "local", "--workers", worker_count)
    outputs = [directory / "single.jsonl", directory / "ray.jsonl"]
    costs = []
    for post_count in (STARTUP_POST_COUNT, len(posts)):
        input_path = write_posts(directory / "posts.jsonl", posts[:post_count])
        command = (CLI_PATH, "run", input_path, *options, "--overwrite", "--assignments")
        single = measure_command(*command, outputs[0])
        ray = measure_command(*command, outputs[1], *ray_options)
        cpu_seconds = map(float, USAGE.search(ray.log).groups())
        costs.append((single.wall_seconds, ray.wall_seconds, *cpu_seconds))
    startup, total = costs
    single_wall, ray_wall, workers, driver = (
        (seconds - startup_seconds) * 1e6 / (len(posts) - STARTUP_POST_COUNT)
        for seconds, startup_seconds in zip(total, startup, strict=True)
    )
    return (
        " ".join([f"`{dataset}`", *options]),
        f"{single_wall:.1f} / {ray_wall:.1f}",
        f"{workers:.1f} / {driver:.1f}",
        f"{driver / (driver + workers):.0%}",
        f"{startup[0]:.1f} / {startup[1]:.1f}",
        "yes" if filecmp.cmp(*outputs, shallow=False) else "**no**",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=", ".join(INPUTS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--posts", type=int, default=256_000, help="the most posts of each input")
    arguments = parser.parse_args()
    if unknown := set(arguments.inputs) - set(INPUTS):
        parser.error(f"unknown inputs: {', '.join(sorted(unknown))}")
    headings = (
        "Input",
        "Wall clock without / with Ray, µs a post",
        "CPU of workers / driver, µs a post",
        "Driver's share",
        "Start-up without / with Ray, s",
        "Same assignments",
    )
    with tempfile.TemporaryDirectory() as directory:
        rows = (
            measure_input(name, arguments.workers, arguments.posts, Path(directory))
            for name in arguments.inputs or INPUTS
        )
        print_table(headings, rows)


if __name__ == "__main__":
    main()
