"""One module for each language. Each implements `environments.base.Toolchain`."""
