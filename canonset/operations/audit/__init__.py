"""Is a task stable, strong and fair?"""
