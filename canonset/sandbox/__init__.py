"""The only place that runs a task's code. `native` and `docker` implement `base.Sandbox`."""
