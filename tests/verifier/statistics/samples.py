"""Builds per-cluster counts in the form that the store returns."""

from enders_api.v1.statistics_pb2 import Cell, Contrast, Sample
from enders_api.v1.verifier_pb2 import CompareRequest
from enders_verifier.statistics.comparisons import compare_samples


def build_sample(*clusters, metric="pass", prefix="", **fields):
    """Each of `clusters` is one task's count and number of scored repeats."""
    return Sample(
        cells=[
            Cell(
                cluster=f"{prefix}{index}",
                **{"planned": total, "scored": total} | fields,
                counts={metric: count},
                totals={metric: total},
            )
            for index, (count, total) in enumerate(clusters)
        ]
    )


def compare_metric(a, b, matched=True, metric="pass", available=0, environment="desk"):
    contrast = Contrast(a=a, b=b, matched=matched, available_clusters=available)
    request = CompareRequest(environment=environment, contrasts=[contrast], metrics=[metric])
    return compare_samples(request).contrasts[0]
