"""Time jitagg beside its peers on the same questions in one run, and check every answer row by row.

It prints milliseconds (the best of several warm runs) and, per question, fastest peer / jitagg.
OpenSearch runs only when --engines names it.
"""

import argparse
from dataclasses import asdict

from .chart import draw
from .data import Shape, make_log
from .engines import ENGINES
from .measure import measure, report
from .more_questions import MORE_QUESTIONS
from .workload import QUESTIONS, half_filtered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=lambda text: int(float(text)), default=10_000_000)
    parser.add_argument("--mode", choices=list(ENGINES), default="loaded")
    parser.add_argument("--engines", type=lambda text: text.split(","))
    parser.add_argument("-k", default="", help="only questions whose name contains this text")
    parser.add_argument("--filter", action="store_true", help="ask each question of a scattered half of the rows")
    parser.add_argument("--more", action="store_true", help="ask about the rest of the catalogue instead")
    parser.add_argument("--chart", help="also draw the times in this file")
    for name, default in asdict(Shape()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    args = parser.parse_args()
    df = make_log(args.rows, Shape(**{name: getattr(args, name) for name in asdict(Shape())}))
    chosen = [q for q in (MORE_QUESTIONS if args.more else QUESTIONS) if args.k in q.name]
    engines = args.engines or [engine for engine in ENGINES[args.mode] if engine != "opensearch"]
    table = measure(df, args.mode, engines, list(map(half_filtered, chosen)) if args.filter else chosen)
    report(table)
    if args.chart:
        draw(table, args.chart)


if __name__ == "__main__":
    main()
