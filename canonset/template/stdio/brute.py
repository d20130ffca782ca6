input()
numbers = list(map(int, input().split()))
print(max(a - b for a in numbers for b in numbers))
