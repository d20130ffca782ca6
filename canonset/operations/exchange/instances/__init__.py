"""`import swebench`: a verified task from each published row."""
