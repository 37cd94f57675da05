from aigt_plugin.harness import metric

Metric = metric.for_detector("blend")
