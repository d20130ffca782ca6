"""The only package that runs a task's code. `native` and `docker` implement `base.Sandbox`."""
