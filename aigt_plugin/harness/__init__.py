"""The interfaces to lm-eval and `evaluate`. The start-up hook imports this, so it stays empty."""
