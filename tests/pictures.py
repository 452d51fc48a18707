"""Made-up runs for every kind of plot, and the faults that a reader would see in a figure."""

import itertools

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from runs import store

PPIS = ("tbb", "threads", "omp", "mine")
SPEEDS = {"bzip2": 12.0, "lane": 300.0, "ysb": 4e7}
LONG_LABEL = "after the change to the scheduler's work stealing, with huge pages on, try {}"


def store_runs(results="results", lines=4, apps=1, long_labels=False, repeat=3):
    """Threads by batch size under the label `grid`, and rates under `rates`, with a baseline.

    More than four lines come from three wait policies for each PPI.
    """
    random = np.random.default_rng(lines)
    variants = list(itertools.product(("block", "spin", "auto"), PPIS))[:lines]
    for (app, speed), _ in itertools.product(list(SPEEDS.items())[:apps], range(repeat)):

        def one(rate, ms, app=app, **columns):
            times = ms * random.lognormal(0, 0.3, 400)
            steps = [
                {"time_s": t / 4, "items": 9, "throughput": rate * random.normal(1, 0.05)}
                | {"latency_mean_ms": ms, "cpu_percent": 180, "rss_mb": 30, "batch_size": 1}
                for t in range(1, 25)
            ]
            paced = {"response_ms": 1.2 * times} if "frequency" in columns else {}
            figures = {"throughput": rate * random.normal(1, 0.015), "trace": steps}
            store(results, times, app=app, **paced, **figures, **columns)

        sequential = {"ppi": "sequential", "pattern": "sequential"}
        one(speed, 1000 / speed, benchmark=f"{app}_sequential", **sequential)
        for place, (wait, ppi) in enumerate(variants):
            own = {"ppi": ppi, "wait": wait} | (
                {"label": LONG_LABEL.format(place)} if long_labels else {}
            )
            for nthreads, batch in itertools.product((1, 2, 4, 12), (1, 16)):
                gain = min(nthreads, 8) ** (0.95 - 0.04 * place) * (1 + batch / 80)
                timed = {"Source": 0.1, "Work": 2 + place / 4, "Sink": 0.3}
                if (nthreads, batch, place) != (4, 16, 0):  # This leaves a hole.
                    settings = {"nthreads": nthreads, "batch_size": batch, **own}
                    ms = batch * (1 + place / 2) * 1000 / speed
                    one(speed * gain, ms, threads_seen=nthreads + 2, **settings)
            one(speed, 1, operators=timed, **own)
            for share in (0.2, 0.5, 0.8, 1.1):
                achieved = min(share, 1 - 0.02 * place)
                late = {"warnings": "rate_not_sustained"} if share > 1 else {}
                ms = (
                    (1 + place / 2) * 1000 / speed / (1.005 - achieved - 0.02 * place * (share > 1))
                )
                one(speed * achieved, ms, frequency=speed * share, **late, **own)


def _shown_texts(figure):
    hidden = set()
    for axis in (each for axes in figure.axes for each in (axes.xaxis, axes.yaxis)):
        count = len(axis.get_majorticklocs())
        hidden |= {
            label for tick in axis.majorTicks[count:] for label in (tick.label1, tick.label2)
        }
    return [x for x in figure.findobj(Text) if x.get_visible() and x.get_text() and x not in hidden]


def faults_of(figure):
    """Each text that is cut by the figure's edge or lies on another, and a legend on a panel."""
    FigureCanvasAgg(figure).draw()
    boxes = [
        (each.get_text(), each.get_window_extent().padded(-1)) for each in _shown_texts(figure)
    ]
    page = figure.bbox
    faults = [
        f"cut: {text}"
        for text, box in boxes
        if not (page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1))
    ]
    pairs = itertools.combinations(boxes, 2)
    faults += [f"{one} on {other}" for (one, a), (other, b) in pairs if a.overlaps(b)]
    for legend in filter(None, (axes.get_legend() for axes in figure.axes)):
        if any(legend.get_window_extent().overlaps(axes.bbox) for axes in figure.axes):
            faults.append("the legend is on a panel")
    return faults
