"""A small stdin/stdout task: print the largest of n numbers."""

from support import write

PYTHON = "input()\nprint(max(map(int, input().split())))\n"
CPP = """#include <cstdio>
int main() {
    int n; long long best, x;
    scanf("%d %lld", &n, &best);
    while (--n && scanf("%lld", &x) == 1) if (x > best) best = x;
    printf("%lld\\n", best);
}
"""
GENERATOR = """import random, sys
draw = random.Random(int(sys.argv[1]))
n = draw.randint(1, 8 if sys.argv[2:] == ["fuzz"] else 40)
numbers = [7] * 5 if sys.argv[2:] == ["all equal"] else [draw.randint(-99, 99) for _ in range(n)]
print(len(numbers))
print(*numbers)
"""
MAIN = "solutions/accepted/main.py"
WITH_CPP = {"solutions/accepted/main.cpp": CPP}
NEVER_NEGATIVE = "input()\nprint(max(0, *map(int, input().split())))\n"


def stdio(folder, files=(), toml="", primary="main.py"):
    """Write the task, with these files and settings on top."""
    return write(
        folder,
        {
            "task.toml": f"kind = 'stdio'\ntitle = 'Largest'\nprimary = '{primary}'\n{toml}",
            "statement.md": "Read n, then n integers. Print the largest.\n",
            MAIN: PYTHON,
            "brute.py": "input()\nprint(sorted(map(int, input().split()))[-1])\n",
            "generator.py": GENERATOR,
            "cases/visible/1.in": "3\n1 7 2\n",
            "cases/visible/1.out": "7\n",
            "cases/hidden/2.in": "4\n40 -1 3 9\n",
            "cases/hidden/2.out": "40\n",
            **dict(files),
        },
    )
