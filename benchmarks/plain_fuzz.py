"""The baseline for fuzzing: `plain_fuzz.py CASES GENERATOR PRIMARY BRUTE`, with no limits."""

import sys
from subprocess import check_output

if __name__ == "__main__":
    cases, generator, *programs = sys.argv[1:]
    for index in range(1, int(cases) + 1):
        given = check_output([sys.executable, generator, str(index), "fuzz"])
        primary, brute = (check_output([program], input=given) for program in programs)
        if primary.split() != brute.split():
            sys.exit(f"they disagree at index {index}")
