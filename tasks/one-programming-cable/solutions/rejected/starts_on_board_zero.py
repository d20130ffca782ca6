"""Wrong: starts on board 0 whenever it can."""

n, m = map(int, input().split())
board = list(map(int, input().split()))
later = [[] for _ in range(n)]
blockers = [0] * n
for _ in range(m):
    u, v = map(int, input().split())
    later[u - 1].append(v - 1)
    blockers[v - 1] += 1


def plan(side):
    waiting = blockers.copy()
    ready = [[u for u in range(n) if board[u] == b and not waiting[u]] for b in (0, 1)]
    moves, order = 0, []
    while any(ready):
        if not ready[side]:
            side ^= 1
            if order:
                moves += 1
        u = ready[side].pop()
        order.append(u + 1)
        for v in later[u]:
            waiting[v] -= 1
            if not waiting[v]:
                ready[board[v]].append(v)
    return moves, order


moves, order = plan(0)
if len(order) < n:
    print(-1)
else:
    print(moves)
    print(*order)
