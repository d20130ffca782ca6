"""Function problems: a starter, a solution and a few cases, kept by the thousand in a bank."""
