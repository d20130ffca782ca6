import random
import sys

draw, mode = random.Random(int(sys.argv[1])), " ".join(sys.argv[2:])
n = draw.randint(2, 5 if mode == "fuzz" else 100)
numbers = [7] * n if mode == "all equal" else [draw.randint(-1000, 1000) for _ in range(n)]
print(n)
print(*numbers)
