"""FloDR beside UMAP, openTSNE, the reference FloDR and the stock HoloViews recipe, in one run.

python -m benchmarks.peers sports_285k.npz [--plot assets/peers.png]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import flodr as reference
import matplotlib.pyplot as plt
import numpy as np
import openTSNE
import umap

from benchmarks.measure import flodr, report, timed
from benchmarks.standard import Scorer, fashion, sports
from flodr_core import FloDR

REFERENCE_STEPS = 6400
LAYOUTS = {
    "FloDR Dashboard": lambda X: FloDR(density=False, verbose=False).fit_transform(X),
    # A seed would hold UMAP to one thread. Its default is the older of its two algorithms.
    "UMAP": lambda X: umap.UMAP(init="pca", compatibility_layout=True).fit_transform(X),
    "UMAP, new layout": lambda X: umap.UMAP(init="pca", compatibility_layout=False).fit_transform(X),
    "openTSNE": lambda X: np.asarray(openTSNE.TSNE(n_jobs=-1, random_state=0).fit(X)),
}
Results = dict[str, dict[str, dict[str, float]]]


def reference_seconds(X: np.ndarray) -> float:
    """Its whole fit takes hours on a CPU, so two short fits are extended in a straight line."""
    steps = (1, 1 + max(2, 200_000 // len(X)))
    short, long = (timed(reference.FloDR(density=False, max_iter=n, verbose=False).fit, X)[0] for n in steps)
    return short + (long - short) * (REFERENCE_STEPS - steps[0]) / (steps[1] - steps[0])


def compare_layouts(sets: dict[str, np.ndarray]) -> Results:
    for lay_out in LAYOUTS.values():  # compile every kernel; below 4,096 rows UMAP takes another path
        lay_out(sets["Fashion-10k"][:4200])
    report("set", "method", "seconds", "recall@15", "recall@100", "CPD", "our time over theirs")
    results: Results = {}
    for name, X in sets.items():
        score, found = Scorer(X), results.setdefault(name, {})
        for method, lay_out in LAYOUTS.items():
            seconds, Y = timed(lay_out, X)
            found[method] = {"seconds": seconds} | score(Y)
            report(name, method, *found[method].values(), found["FloDR Dashboard"]["seconds"] / seconds)
    return results


def plot(results: Results, path: Path) -> None:
    figure, axes = plt.subplots(1, len(results), figsize=(11, 3.6), layout="constrained", sharex=True)
    for ax, (name, found) in zip(axes, results.items(), strict=True):
        longest = max(scores["seconds"] for scores in found.values())
        for method, scores in found.items():
            label = f"{method}: {scores['seconds']:.{int(scores['seconds'] < 10)}f} s"
            ax.scatter(scores["CPD"], scores["recall@15"], s=700 * scores["seconds"] / longest, label=label)
        for handle in ax.legend(loc="lower right", frameon=False, fontsize=9).legend_handles:
            handle.set_sizes([30])
        ax.set(title=name, xlabel="CPD", xlim=(-0.05, 0.95), ylim=(0, 0.5))
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("recall@15")
    figure.suptitle("Up and right is better; a disc's area is its time", size=10)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sports", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument(
        "--reference", nargs="*", default=["Fashion-10k"], metavar="SET", help="larger sets take long"
    )
    args = parser.parse_args()
    X, subject = sports(args.sports)
    sets = {"Fashion-10k": fashion(10_000)[0], "Fashion-70k": fashion(70_000)[0], "Sports-250k": X}
    results = compare_layouts(sets)
    if args.plot:
        plot(results, args.plot)

    with tempfile.TemporaryDirectory() as folder:
        data, project = Path(folder, "sports.npz"), Path(folder, "sports.flodr")
        np.savez(data, X=X, subject=subject)
        seconds, gigabytes = flodr("fit", data, "-o", project, "--label", "subject", "--quiet")
        ratio = seconds / results["Sports-250k"]["openTSNE"]["seconds"]
        report("flodr fit", seconds, "s", gigabytes, "GB", ratio, "of openTSNE's layout")
        subprocess.run([sys.executable, "-m", "benchmarks.viewport", project], check=True)

    for name in args.reference:
        report(name, "reference FloDR, extrapolated", reference_seconds(sets[name]) / 3600, "hours")


if __name__ == "__main__":
    main()
