"""Rust projects: their targets, their features, and repairs to their manifests."""
