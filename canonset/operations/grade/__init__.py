"""`grade`: judging answers, and scoring the models that gave them."""
