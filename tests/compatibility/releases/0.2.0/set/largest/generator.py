#!/usr/bin/env python3
import random, sys
draw = random.Random(int(sys.argv[1]))
n = draw.randint(1, 8 if sys.argv[2:] == ["fuzz"] else 40)
numbers = [7] * 5 if sys.argv[2:] == ["all equal"] else [draw.randint(-99, 99) for _ in range(n)]
print(len(numbers))
print(*numbers)
